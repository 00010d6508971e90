fn main() -> Result<(), Box<dyn std::error::Error>> {
    #[cfg(feature = "window")]
    {
        // Cargo does not notice a file that is added to either folder unless it is told to look.
        println!("cargo:rerun-if-changed=ui/dist");
        println!("cargo:rerun-if-changed=src-tauri/capabilities");
        let attributes = tauri_build::Attributes::new()
            .capabilities_path_pattern("src-tauri/capabilities/*.json");
        tauri_build::try_build(attributes)?;
    }
    Ok(())
}
