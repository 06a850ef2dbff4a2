//! A published artifact, as a plain folder: its jar of sources, and the jars that those compile against.
//! Its own build is not used, since that often needs files that were never published.

use std::fs;
use std::path::Path;

use super::jdk::Jdk;
use crate::domain::error::{At, Result};
use crate::lang::package::{Download, Ecosystem, Package};
use crate::os::{CommandSpec, files};

pub const PACKAGES: Ecosystem = Ecosystem {
    tool: "mvn",
    form: "GROUP:ARTIFACT",
    is_fixed: |version| !["LATEST", "RELEASE"].contains(&version) && !version.ends_with("SNAPSHOT"),
    variant: |_| Ok(String::new()),
    fetch,
};

const PLUGIN: &str = "org.apache.maven.plugins:maven-dependency-plugin:3.6.1";

fn fetch(download: &Download, into: &Path) -> Result<()> {
    let (Package { name, version, .. }, folder) = (download.package, download.folder);
    let (jdk, stem) = (
        Jdk::find(folder, download.supervisor)?,
        download.package.label(),
    );
    let maven = |goal: &str, output: &Path| {
        CommandSpec::new("mvn", folder)
            .env("JAVA_HOME", &jdk.home)
            .args(["--batch-mode", "--quiet", &format!("{PLUGIN}:{goal}")])
            .args([format!("-DoutputDirectory={}", output.display())])
    };
    for kind in ["pom", "jar:sources"] {
        let artifact = format!("-Dartifact={name}:{version}:{kind}");
        download.run(&maven("copy", folder).args([artifact]))?;
    }
    // Only its own POM names the optional and provided libraries.
    let libraries = maven("copy-dependencies", &into.join("lib"));
    let pom = format!("--file={stem}.pom");
    download.run(&libraries.args([&pom, "-DincludeScope=compile"]))?;

    let sources = into.join("src");
    fs::create_dir_all(&sources).at(&sources)?;
    let unpack = CommandSpec::new(jdk.home.join("bin/jar"), &sources).args(["xf"]);
    download.run(&unpack.args([folder.join(format!("{stem}-sources.jar"))]))?;
    // It has some of the classes a second time, for later JDKs.
    files::remove(&sources.join("META-INF/versions"));
    Ok(())
}
