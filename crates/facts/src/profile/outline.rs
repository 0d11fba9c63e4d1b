//! Cuts a syntax tree around a change into units, each with the declaration that it belongs to.

use std::cell::OnceCell;
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::rc::Rc;

use tree_sitter::{Node, Tree};

use super::grammar::Role;
use super::tokens::{self, Token};
use super::visibility::{self, Site};
use super::{Source, directives, names};
use crate::language::Language;

/// Below this many levels of nesting a container is judged whole, which keeps the recursion shallow.
const MAX_DEPTH: usize = 48;

#[derive(Debug, Default, PartialEq, Eq, Hash)]
pub struct Owner<'a> {
    pub names: Vec<&'a str>,
    pub public: bool,
}

pub struct Unit<'a> {
    pub source: &'a Source<'a>,
    node: Node<'a>,
    is_near_change: bool,
    pub owner: Rc<Owner<'a>>,
    container: Rc<Owner<'a>>,
    depth: usize,
    /// Whether it starts a line, and how far in, where the language cares.
    lead: tokens::Lead<'a>,
    tokens: OnceCell<Vec<Token<'a>>>,
}

impl<'a> Unit<'a> {
    pub fn tokens(&self) -> &[Token<'a>] {
        self.tokens.get_or_init(|| tokens::of(self.source, self.node))
    }

    pub fn has_error_near_change(&self) -> bool {
        self.is_near_change && self.node.has_error()
    }

    fn place(&self) -> impl std::hash::Hash + Eq {
        (&self.owner, &self.container, self.depth, self.lead, self.node.kind_id())
    }

    /// Equal for units with the same text in the same place.
    pub fn spelling(&self) -> impl std::hash::Hash + Eq {
        let heads_next_line =
            tokens::is_comment(self.node) && directives::heads_next_line(self.source, self.node);
        (self.place(), self.source.slice(self.node), heads_next_line)
    }

    /// Equal for units that differ at most in comments and whitespace.
    pub fn meaning(&self) -> impl std::hash::Hash + Eq {
        (self.place(), self.tokens())
    }

    pub fn is_same(&self, other: &Self) -> bool {
        self.spelling() == other.spelling() || self.meaning() == other.meaning()
    }
}

impl<'a> Source<'a> {
    pub fn slice(&self, node: Node) -> &'a str {
        self.text.get(node.byte_range()).unwrap_or_default()
    }
}

pub fn children(node: Node) -> Vec<Node> {
    node.children(&mut node.walk()).collect()
}

#[derive(Clone)]
struct Scope<'a> {
    container: Option<Node<'a>>,
    owner: Rc<Owner<'a>>,
    depth: usize,
}

struct Cutter<'a> {
    source: &'a Source<'a>,
    window: Range<usize>,
    exported: HashSet<&'a str>,
    roles: HashMap<u16, Role>,
    units: Vec<Unit<'a>>,
    /// How many of the last units are attributes or obeyed comments that wait for their declaration.
    waiting: usize,
    /// The C++ access section that the next member is in.
    access: Option<&'a str>,
}

pub fn units<'a>(source: &'a Source<'a>, tree: &'a Tree, window: Range<usize>) -> Vec<Unit<'a>> {
    let root = tree.root_node();
    let mut cutter = Cutter {
        source,
        window,
        exported: visibility::exported_names(source, root),
        roles: HashMap::new(),
        units: Vec::new(),
        waiting: 0,
        access: None,
    };
    let scope = Scope { container: None, owner: Rc::default(), depth: 0 };
    if root.is_error() {
        cutter.push(root, &scope, scope.owner.clone());
    } else {
        cutter.cut_children(root, &scope);
    }
    cutter.units
}

impl<'a> Cutter<'a> {
    fn role(&mut self, node: Node) -> Role {
        if !node.is_named() {
            return Role::Other;
        }
        *self.roles.entry(node.kind_id()).or_insert_with(|| self.source.grammar.role(node.kind()))
    }

    fn cut_children(&mut self, parent: Node<'a>, scope: &Scope<'a>) {
        let scope = Scope { depth: scope.depth + 1, ..scope.clone() };
        let children = children(parent);
        let (skipped, kept) = children.split_at(self.first_to_cut(&children));
        if self.source.language == Language::Cpp {
            skipped.iter().for_each(|&node| self.note_access(node));
        }
        for &child in kept {
            if child.start_byte() > self.window.end && self.waiting == 0 {
                break;
            }
            self.cut(child, None, &scope);
        }
    }

    /// The last code that starts before the window, with its attributes. Ends won't do: they move with comments.
    fn first_to_cut(&mut self, siblings: &[Node]) -> usize {
        let early = siblings.partition_point(|node| node.start_byte() < self.window.start);
        let mut is_code = |node: &Node| !tokens::is_comment(*node) && self.role(*node) != Role::Prefix;
        let last = siblings[..early].iter().rposition(&mut is_code).unwrap_or(0);
        siblings[..last].iter().rposition(is_code).map_or(0, |previous| previous + 1)
    }

    fn note_access(&mut self, node: Node) {
        if node.kind() == "access_specifier" {
            self.access = Some(self.source.slice(node));
        }
    }

    fn cut(&mut self, node: Node<'a>, wrapper: Option<Node<'a>>, scope: &Scope<'a>) {
        if tokens::is_comment(node) {
            return self.cut_comment(node, scope);
        }
        let may_open = scope.depth < MAX_DEPTH;
        match self.role(node) {
            Role::Group if may_open => self.cut_children(node, scope),
            Role::Wrapper if may_open => self.cut_wrapper(node, wrapper, scope),
            Role::Container if may_open => {
                let owner = self.declare(node, wrapper, scope);
                let outer_access = self.access.take();
                self.cut_children(node, &Scope { container: Some(node), owner, depth: scope.depth });
                self.access = outer_access;
            }
            Role::Declaration | Role::Container | Role::Wrapper => {
                self.push_declaration(node, wrapper, scope)
            }
            Role::Prefix => self.push_waiting(node, scope),
            Role::Group | Role::Other => {
                self.note_access(node);
                // Punctuation after a declaration is part of it, so it comes and goes with it.
                let ends = matches!(node.kind(), ";" | ",").then(|| self.units.last()).flatten();
                let owner = ends.map_or(&scope.owner, |unit| &unit.owner).clone();
                self.push(node, scope, owner);
                self.waiting = 0;
            }
        }
    }

    fn cut_comment(&mut self, node: Node<'a>, scope: &Scope<'a>) {
        if directives::obeyed_lines(self.source, node).is_empty() {
            return;
        }
        if directives::heads_next_line(self.source, node) {
            self.push_waiting(node, scope);
        } else {
            self.push(node, scope, scope.owner.clone());
            self.waiting = 0;
        }
    }

    fn cut_wrapper(&mut self, node: Node<'a>, outer: Option<Node<'a>>, scope: &Scope<'a>) {
        let parts = children(node);
        let declares = |role| matches!(role, Role::Declaration | Role::Container | Role::Wrapper);
        let Some(inner) = parts.iter().position(|&part| declares(self.role(part))) else {
            return self.push_declaration(node, outer, scope);
        };
        let scope = Scope { depth: scope.depth + 1, ..scope.clone() };
        for (at, part) in parts.into_iter().enumerate() {
            if at < inner && !tokens::is_comment(part) {
                self.push_waiting(part, &scope);
            } else {
                self.cut(part, outer.or(Some(node)), &scope);
            }
        }
    }

    /// Works out who may use `node`, and gives it the units that waited for it.
    fn declare(&mut self, node: Node<'a>, wrapper: Option<Node<'a>>, scope: &Scope<'a>) -> Rc<Owner<'a>> {
        let mut names = names::declared_by(self.source, node);
        let first_waiting = self.units.len() - std::mem::take(&mut self.waiting);
        let start = self.units.get(first_waiting).map_or(node, |unit| unit.node).start_byte();
        let site = Site {
            source: self.source,
            node,
            wrapper,
            container: scope.container,
            attributes: self.source.text.get(start..node.start_byte()).unwrap_or_default(),
            access: self.access,
            names: &names,
            exported: &self.exported,
        };
        let public = visibility::is_public(&site, scope.container.is_none() || scope.owner.public);
        if names.iter().all(|name| names::is_constructor(name)) && scope.container.is_some() {
            names.clone_from(&scope.owner.names);
        }
        let owner = Rc::new(Owner { names, public });
        self.units[first_waiting..].iter_mut().for_each(|unit| unit.owner = owner.clone());
        owner
    }

    fn push_declaration(&mut self, node: Node<'a>, wrapper: Option<Node<'a>>, scope: &Scope<'a>) {
        let owner = self.declare(node, wrapper, scope);
        self.push(node, scope, owner);
    }

    fn push_waiting(&mut self, node: Node<'a>, scope: &Scope<'a>) {
        self.push(node, scope, scope.owner.clone());
        self.waiting += 1;
    }

    fn push(&mut self, node: Node<'a>, scope: &Scope<'a>, owner: Rc<Owner<'a>>) {
        self.units.push(Unit {
            source: self.source,
            node,
            owner,
            is_near_change: node.start_byte() <= self.window.end && self.window.start <= node.end_byte(),
            container: scope.owner.clone(),
            depth: scope.depth,
            lead: tokens::lead_of_unit(self.source, node),
            tokens: OnceCell::new(),
        });
    }
}
