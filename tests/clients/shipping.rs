//! What ships beside the binary stays in step with it.

use serde_json::Value;

use crate::setup;

#[test]
fn the_plugin_has_the_hooks_and_version_of_the_program() {
    let parse = |json: &str| serde_json::from_str::<Value>(json).unwrap();
    let world = setup().without_init().build();
    world.sh("gateguard init --shared");
    let hooks = include_str!("../../packaging/claude-plugin/hooks/hooks.json");
    assert_eq!(parse(hooks), parse(&world.read(".claude/settings.json")));
    let manifest = include_str!("../../packaging/claude-plugin/.claude-plugin/plugin.json");
    assert_eq!(parse(manifest)["version"], env!("CARGO_PKG_VERSION"));
}

#[test]
fn bash_completes_a_command() {
    let world = setup().without_git().build();
    let script = r#"eval "$(gateguard completions bash)"; COMP_WORDS=(gateguard doc); COMP_CWORD=1
                    _gateguard gateguard doc gateguard; echo "${COMPREPLY[@]}""#;
    world.put("complete.bash", script);
    assert_eq!(world.sh("bash complete.bash"), "doctor\n");
}

#[test]
fn the_manual_page_has_each_command_with_its_options() {
    let page = setup().without_git().build().sh("gateguard man");
    assert!(page.contains(".SS init") && page.contains(r"\-\-isolate"), "{page}");
    assert_eq!(page.matches(".TH ").count(), 1);
}
