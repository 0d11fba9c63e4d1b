//! What each language's syntax nodes mean to a profile. Lists are space-separated node kinds.

use tree_sitter_language::LanguageFn;

use crate::language::Language;
use crate::words::listed;

pub struct Grammar {
    pub parser: LanguageFn,
    /// Declare something, and are judged whole.
    declarations: &'static str,
    /// Declare something, and hold members that are judged one by one.
    containers: &'static str,
    /// Only gather other nodes: bodies and conditional sections.
    groups: &'static str,
    /// Add to the declaration inside them; with none inside, they are declarations themselves.
    wrappers: &'static str,
    /// Add to the declaration that follows them.
    prefixes: &'static str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    Declaration,
    Container,
    Group,
    Wrapper,
    Prefix,
    Other,
}

impl Grammar {
    pub fn of(language: Language) -> &'static Self {
        match language {
            Language::JavaScript => &JAVASCRIPT,
            Language::TypeScript => &TYPESCRIPT,
            Language::Tsx => &TSX,
            Language::Python => &PYTHON,
            Language::Go => &GO,
            Language::Rust => &RUST,
            Language::Java => &JAVA,
            Language::Kotlin => &KOTLIN,
            Language::CSharp => &CSHARP,
            Language::C => &C,
            Language::Cpp => &CPP,
            Language::Shell => &SHELL,
            Language::PowerShell => &POWERSHELL,
        }
    }

    pub fn role(&self, kind: &str) -> Role {
        let roles = [
            (self.declarations, Role::Declaration),
            (self.containers, Role::Container),
            (self.groups, Role::Group),
            (self.wrappers, Role::Wrapper),
            (self.prefixes, Role::Prefix),
        ];
        roles.into_iter().find(|(list, _)| listed(list, kind)).map_or(Role::Other, |(_, role)| role)
    }
}

const JAVASCRIPT: Grammar = Grammar {
    parser: tree_sitter_javascript::LANGUAGE,
    declarations: "function_declaration generator_function_declaration function_signature lexical_declaration \
        variable_declaration interface_declaration type_alias_declaration enum_declaration method_definition \
        method_signature abstract_method_signature field_definition public_field_definition \
        assignment_expression",
    containers: "class_declaration abstract_class_declaration class internal_module module",
    groups: "class_body statement_block",
    wrappers: "export_statement ambient_declaration expression_statement",
    prefixes: "decorator",
};
const TYPESCRIPT: Grammar = Grammar { parser: tree_sitter_typescript::LANGUAGE_TYPESCRIPT, ..JAVASCRIPT };
const TSX: Grammar = Grammar { parser: tree_sitter_typescript::LANGUAGE_TSX, ..JAVASCRIPT };

const PYTHON: Grammar = Grammar {
    parser: tree_sitter_python::LANGUAGE,
    declarations: "function_definition assignment augmented_assignment type_alias_statement import_statement \
        import_from_statement",
    containers: "class_definition if_statement",
    groups: "block elif_clause else_clause try_statement except_clause finally_clause with_statement",
    wrappers: "decorated_definition expression_statement",
    prefixes: "",
};

const GO: Grammar = Grammar {
    parser: tree_sitter_go::LANGUAGE,
    declarations: "function_declaration method_declaration type_spec type_alias var_spec const_spec \
        package_clause",
    containers: "",
    groups: "type_declaration var_declaration var_spec_list const_declaration",
    wrappers: "",
    prefixes: "",
};

const RUST: Grammar = Grammar {
    parser: tree_sitter_rust::LANGUAGE,
    declarations: "function_item function_signature_item struct_item enum_item union_item type_item const_item \
        static_item associated_type macro_definition use_declaration extern_crate_declaration",
    containers: "impl_item trait_item mod_item",
    groups: "declaration_list foreign_mod_item",
    wrappers: "",
    prefixes: "attribute_item",
};

const JAVA: Grammar = Grammar {
    parser: tree_sitter_java::LANGUAGE,
    declarations: "method_declaration constructor_declaration compact_constructor_declaration field_declaration \
        constant_declaration enum_constant annotation_type_element_declaration package_declaration \
        module_declaration",
    containers: "class_declaration interface_declaration enum_declaration record_declaration \
        annotation_type_declaration",
    groups: "class_body interface_body enum_body enum_body_declarations annotation_type_body",
    wrappers: "",
    prefixes: "",
};

const KOTLIN: Grammar = Grammar {
    parser: tree_sitter_kotlin_ng::LANGUAGE,
    declarations: "function_declaration property_declaration type_alias secondary_constructor enum_entry \
        package_header",
    containers: "class_declaration object_declaration companion_object",
    groups: "class_body enum_class_body",
    wrappers: "",
    prefixes: "",
};

const CSHARP: Grammar = Grammar {
    parser: tree_sitter_c_sharp::LANGUAGE,
    declarations: "method_declaration constructor_declaration destructor_declaration field_declaration \
        property_declaration event_declaration event_field_declaration indexer_declaration \
        operator_declaration conversion_operator_declaration delegate_declaration enum_declaration \
        using_directive",
    containers: "file_scoped_namespace_declaration \
        namespace_declaration class_declaration struct_declaration interface_declaration \
        record_declaration",
    groups: "declaration_list preproc_if preproc_elif preproc_else",
    wrappers: "",
    prefixes: "",
};

const C: Grammar = Grammar {
    parser: tree_sitter_c::LANGUAGE,
    declarations: "function_definition declaration field_declaration type_definition enum_specifier \
        union_specifier struct_specifier preproc_def preproc_function_def",
    containers: "",
    groups: "preproc_if preproc_ifdef preproc_else preproc_elif preproc_elifdef linkage_specification \
        declaration_list field_declaration_list",
    wrappers: "",
    prefixes: "",
};
const CPP: Grammar = Grammar {
    parser: tree_sitter_cpp::LANGUAGE,
    declarations: "function_definition declaration field_declaration type_definition enum_specifier \
        union_specifier preproc_def preproc_function_def alias_declaration concept_definition",
    containers: "class_specifier struct_specifier namespace_definition",
    wrappers: "template_declaration",
    ..C
};

const SHELL: Grammar = Grammar {
    parser: tree_sitter_bash::LANGUAGE,
    declarations: "function_definition variable_assignment declaration_command",
    containers: "",
    groups: "if_statement elif_clause else_clause redirected_statement",
    wrappers: "",
    prefixes: "",
};

const POWERSHELL: Grammar = Grammar {
    parser: tree_sitter_powershell::LANGUAGE,
    declarations: "function_statement class_statement enum_statement param_block pipeline",
    containers: "",
    groups: "statement_list",
    wrappers: "",
    prefixes: "",
};
