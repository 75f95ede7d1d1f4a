//! The plugin's copy of the schemas is the engine's. `RUNCODE_UPDATE=1` rewrites it.

#[test]
fn the_plugin_has_the_current_schemas() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/../../lua/runcode/schema.json");
    let current = runcode_engine::schema::all();
    if std::env::var_os("RUNCODE_UPDATE").is_some() {
        std::fs::write(path, format!("{current:#}\n")).unwrap();
    }
    let kept: serde_json::Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
    assert!(kept == current, "run RUNCODE_UPDATE=1 cargo test -p runcode-engine --test schema");
}
