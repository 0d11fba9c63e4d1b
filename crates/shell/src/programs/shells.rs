//! Shells, and the text or script that they are given.

use super::{interpreters, output, rules};
use crate::call::{Call, Launch};
use crate::options::{Options, Style, is_listed};
use crate::query::program_name;
use crate::syntax::Language;
use crate::value::{Stream, Value};

/// Generated launchers, which only tidy up after themselves.
const GENERATED_SCRIPTS: &str = "configure config.status config.guess libtool gradlew mvnw activate nvm.sh";

pub fn posix(call: &mut Call) {
    let leading = call.arguments.iter().map(|word| match word.text.strip_prefix('+') {
        Some(letters) if letters.len() == 1 => Value::known(format!("-{}", letters.replace('n', "x"))),
        _ => word.clone(),
    });
    let arguments: Vec<_> = leading.collect();
    let options = Options::parse(&arguments, Style::Posix, "-o -O --rcfile --init-file");
    if options.has("-n --help --version") {
        return;
    }
    let operands = &call.arguments[arguments.len() - options.starting_at(0).len()..];
    match operands.split_first() {
        Some((text, [])) if options.has("-c --command") => {
            call.wraps(Launch::text(&text.text, Language::Bash, vec![call.program.clone()]));
        }
        Some((text, rest)) if options.has("-c") => {
            call.wraps(Launch::text(&text.text, Language::Bash, rest.into()))
        }
        Some((script, _)) if !options.has("-s") && script.text != "-" => {
            script_file(call, operands, Language::Bash);
        }
        _ => piped_text(call, Language::Bash, operands),
    }
}

fn piped_text(call: &mut Call, language: Language, operands: &[Value]) {
    if let Some(text) = call.input() {
        let arguments = [call.program].into_iter().chain(operands).cloned().collect();
        let hidden = !matches!(call.stdin, Stream::Text(text) if text.is_known());
        call.wraps(Launch {
            hidden,
            stdin: Some(Stream::Unknown),
            ..Launch::text(text, language, arguments)
        });
    }
}

/// `words` are the script and its arguments. False if it isn't read.
fn script_file(call: &mut Call, words: &[Value], language: Language) -> bool {
    let Some(script) = words.first().filter(|script| !is_generated(script)) else { return false };
    let Some(text) = call.read(script) else { return false };
    call.wraps(Launch { hidden: true, ..Launch::text(text, language, words.into()) });
    true
}

fn is_generated(script: &Value) -> bool {
    is_listed(GENERATED_SCRIPTS, &program_name(&script.text)) || script.text.contains("node_modules/")
}

/// Reads a program that is named by its path, if it is a script. False if its name is all that we have.
pub fn run_as_script(call: &mut Call) -> bool {
    let extension =
        call.program.text.rsplit_once('.').map_or("", |(_, extension)| extension).to_ascii_lowercase();
    let is_path = call.program.text.contains(['/', '\\']) || is_listed("ps1 bat cmd", &extension);
    let Some(text) = (is_path && !is_generated(call.program)).then(|| call.read(call.program)).flatten()
    else {
        return false;
    };
    let shebang = text.lines().next().and_then(|line| line.strip_prefix("#!"));
    let mut names = shebang.into_iter().flat_map(str::split_whitespace).map(program_name);
    let interpreter = names.find(|name| name != "env" && !name.starts_with('-') && !name.contains('='));
    let language = match (interpreter.as_deref(), extension.as_str()) {
        (Some("pwsh"), _) | (None, "ps1") => Language::PowerShell,
        (None, "bat" | "cmd") => Language::Cmd,
        (Some(name), _) if !name.ends_with("sh") => {
            interpreters::scan_file(call, name, &text);
            return false;
        }
        _ => Language::Bash,
    };
    let words = [call.program].into_iter().chain(call.arguments).cloned().collect();
    call.wraps(Launch { hidden: true, ..Launch::text(text, language, words) });
    true
}

pub fn eval(call: &mut Call) {
    let text = Value::join(call.arguments);
    call.wraps(Launch {
        same_shell: true,
        hidden: !text.is_known(),
        ..Launch::text(text.text, call.language, Vec::new())
    });
}

pub fn source(call: &mut Call) {
    if script_file(call, call.arguments, Language::Bash) {
        call.does.launches.iter_mut().for_each(|launch| launch.same_shell = true);
    }
}

const POWERSHELL_VALUED: &str = "-ex[ecutionpolicy] -ep -w[indowstyle] -wd -wo[rkingdirectory] -o[utputformat] -inp[utformat] \
    -v[ersion] -config[urationname] -e[ncodedcommand] -ec";

pub fn powershell(call: &mut Call) {
    let options = Options::parse(call.arguments, Style::Cmdlet, POWERSHELL_VALUED);
    let words = options.starting_at(0);
    let encoded = options.value("-e[ncodedcommand] -ec").and_then(|text| output::decode_base64(&text.text));
    if let Some(bytes) = encoded {
        let units: Vec<_> = bytes.as_chunks().0.iter().map(|&pair| u16::from_le_bytes(pair)).collect();
        call.wraps(Launch::text(String::from_utf16_lossy(&units), Language::PowerShell, Vec::new()));
    } else if words.first().is_none_or(|word| word.text == "-") {
        piped_text(call, Language::PowerShell, &[]);
    } else if options.has("-f[ile]") && words[0].text.ends_with(".ps1") {
        if !script_file(call, words, Language::PowerShell) {
            rules::apply_as(call, &words[0].text, &words[1..]);
        }
    } else {
        call.wraps(Launch::text(Value::join(words).text, Language::PowerShell, Vec::new()));
    }
}

pub fn cmd(call: &mut Call) {
    // Git Bash needs the slash doubled.
    let starts_command = |word: &Value| is_listed("/c //c /k //k /r", &word.text.to_ascii_lowercase());
    let Some(at) = call.arguments.iter().position(starts_command) else {
        return piped_text(call, Language::Cmd, &[]);
    };
    let text = match &call.arguments[at + 1..] {
        [only] => only.text.clone(),
        words => {
            let quoted = words.iter().map(|word| {
                if word.text.contains(' ') {
                    format!("\"{}\"", word.text)
                } else {
                    word.text.replace("//", "/")
                }
            });
            quoted.collect::<Vec<_>>().join(" ")
        }
    };
    call.wraps(Launch::text(text, Language::Cmd, Vec::new()));
}
