//! Generated source trees.

/// Every TypeScript module has one line that starts so, for edits to change.
pub const COUNTER: &str = "export const revision = ";
/// A 500-line module that one file in a hundred imports.
pub const POPULAR: &str = "src/billable.ts";
pub const HEADER: &str = "include/linux/kfifo.h";

pub fn module_path(number: usize) -> String {
    format!("src/area{}/module{number}.ts", number / 50)
}

/// A module of five lines for each function.
pub fn module(imports: &str, functions: usize) -> String {
    let function = |n| {
        format!(
            "export function rate{n}(net: number): number {{\n  const gross = net * {n};\n  return Math.round(gross) / 100;\n}}\n\n"
        )
    };
    format!("{imports}{COUNTER}'first';\n{}", (0..functions).map(function).collect::<String>())
}

/// Modules of about 100 lines, each importing its predecessor.
pub fn typescript(files: usize) -> impl Iterator<Item = (String, String)> {
    let modules = (0..files - 1).map(|number| {
        let previous = number.saturating_sub(1);
        let mut imports = format!("import * as previous from '../area{}/module{previous}';\n", previous / 50);
        if number % 100 == 0 {
            imports += "import { revision as billed } from '../billable';\n";
        }
        (module_path(number), module(&imports, 20))
    });
    modules.chain([(POPULAR.into(), module("", 100))])
}

/// C files of about 4 KiB, of which one in 400 includes [`HEADER`].
pub fn c(files: usize) -> impl Iterator<Item = (String, String)> {
    let sources = (1..files).map(|number| {
        let include = if number % 400 == 1 { "#include <linux/kfifo.h>\n" } else { "#include <stddef.h>\n" };
        let functions =
            (0..70).map(|n| format!("int read{number}_{n}(int port)\n{{\n\treturn port + {n};\n}}\n\n"));
        let path = format!("drivers/bus{}/chip{}/device{number}.c", number / 1000, number / 20);
        (path, [include.into()].into_iter().chain(functions).collect())
    });
    sources.chain([(HEADER.into(), "struct kfifo { int in, out; };\n".into())])
}
