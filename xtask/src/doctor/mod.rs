//! `doctor`: what a machine has, what it lacks, and the cure for each lack.

use std::{collections::HashMap, path::PathBuf, process::Command};

use anyhow::{Context, Result};
use kernel_build::nvcc::Nvcc;
use report::{Table, say, units};

use crate::{
    Verdict, invocation,
    program::thrust,
    remote::{self, Session},
};

const FACTS: &str = include_str!("facts.sh");
const OLDEST_RUST: &str = env!("CARGO_PKG_RUST_VERSION");
const OLDEST_NVCC: &str = "10.2";
/// Fifty days' programs and tests take about this much.
const LEAST_FREE_BYTES: f64 = (3u64 << 30) as f64;

/// Report the compilers, driver, GPU and Rust of this machine or another, with the cure for each lack
#[derive(clap::Args)]
#[command(after_help = "Examples:\n  cargo xtask doctor\n  cargo xtask doctor me@nano.local")]
pub struct Arguments {
    /// A machine that ssh can reach [default: this one]
    #[arg(value_name = "USER@HOST")]
    host: Option<String>,
    /// In place of ~/.ssh/config
    #[arg(long, env = remote::SSH_CONFIG_VARIABLE, value_name = "FILE")]
    ssh_config: Option<PathBuf>,
}

struct Finding {
    what: &'static str,
    found: String,
    /// None when all is well.
    cure: Option<String>,
    /// Whether days cannot run without it.
    is_needed: bool,
}

pub fn run(arguments: &Arguments) -> Result<Verdict> {
    let listing = match &arguments.host {
        Some(host) => Session::start(host, arguments.ssh_config.as_deref(), FACTS)?.ask(&["facts"])?,
        None => {
            let mut bash = Command::new("bash");
            bash.envs(Nvcc::find().ok().flatten().map(|nvcc| ("NVCC", nvcc.path)));
            bash.args(["-c", &format!("{FACTS}\nfacts")]).output().context("could not start `bash`")?.stdout
        }
    };
    let listing = String::from_utf8_lossy(&listing);
    let mut findings =
        examine(&listing.lines().filter_map(|line| line.split_once('=')).collect(), arguments.host.is_some());
    if arguments.host.is_none() {
        findings.push(examine_thrust()?);
    }

    let mut table = Table::new(
        if arguments.host.is_some() { "The other machine" } else { "This machine" },
        ["Part", "State", "Found"],
    );
    for Finding { what, found, cure, is_needed } in &findings {
        let state = cure.as_ref().map_or("ok", |_| if *is_needed { "LACKING" } else { "optional" });
        table.row([*what, state, if found.is_empty() { "none" } else { found }]);
        table.notes.extend(cure.iter().map(|cure| format!("{what}: {cure}.")));
    }
    say(invocation::respell(&table.to_text()));
    let is_ready = findings.iter().all(|finding| finding.cure.is_none() || !finding.is_needed);
    say(if is_ready { "It is ready to run days." } else { "It is not ready to run days." });
    Ok(if is_ready { Verdict::Pass } else { Verdict::Fail })
}

/// This machine can do without a GPU, since it has the emulator. One that is deployed to cannot.
fn examine(facts: &HashMap<&str, &str>, is_remote: bool) -> Vec<Finding> {
    let fact = |name: &str| facts.get(name).copied().unwrap_or_default().trim();
    let (is_mac, is_jetson) =
        (fact("system").starts_with("Darwin"), facts.contains_key("tegra") || fact("board").contains("Jetson"));
    let has_gpu = is_jetson || !fact("card").is_empty();
    let for_gpu = |jetson, other| match (is_mac, is_jetson) {
        (true, _) => "a Mac cannot have one, so days run on the emulator. `cargo xtask deploy` uses another machine's",
        (_, true) => jetson,
        _ => other,
    };
    let mut findings = Vec::new();
    let mut check = |what, found: &str, is_sound: bool, is_needed, cure: &str| {
        let cure = (found.is_empty() || !is_sound).then(|| cure.to_owned());
        findings.push(Finding { what, found: found.to_owned(), cure, is_needed });
    };

    let system = format!("{} {}", fact("system"), fact("board"));
    check("System", system.trim(), !is_remote || system.starts_with("Linux"), true, "deploy to a machine with Linux");
    let is_recent = is_at_least(fact("rust").split(' ').nth(1).unwrap_or_default(), OLDEST_RUST);
    let rustup = "`curl --proto '=https' --tlsv1.2 -sSf https://sh.rustup.rs | sh`, or `rustup update`";
    let cure = format!("get {OLDEST_RUST} or later, with cargo, by {rustup}");
    check("Rust", fact("rust"), is_recent && !fact("cargo").is_empty(), true, &cure);
    let cure = if is_mac {
        "run `xcode-select --install`, or with Xcode, `sudo xcodebuild -license`"
    } else {
        "run `sudo apt install g++`"
    };
    check("C++ compiler", fact("compiler"), true, true, cure);

    let place = if is_remote { " in ~/.cuda100-settings there" } else { "" };
    let toolkit =
        format!("for a GPU, install CUDA 10.2 or later. If it is not in /usr/local/cuda, set CUDA_PATH{place}");
    let toolkit =
        for_gpu("run `sudo apt install cuda-toolkit-10-2` on a Nano, or `sudo apt install nvidia-jetpack`", &toolkit);
    check("nvcc", fact("nvcc"), is_at_least(fact("nvcc"), OLDEST_NVCC), is_remote || has_gpu, toolkit);
    let cure = for_gpu(
        "run `sudo apt install --reinstall nvidia-l4t-cuda`",
        "if the machine has an NVIDIA GPU, install its driver and restart",
    );
    check("Driver", fact("libcuda"), true, is_remote || has_gpu, cure);
    let gpu = if facts.contains_key("tegra") { "Tegra, at /dev/nvhost-gpu" } else { fact("card") };
    let cure = for_gpu(
        "run `sudo usermod -aG video $USER`, then log in again",
        "`nvidia-smi` lists none. Without one, days run only on the emulator",
    );
    check("GPU", gpu, fact("tegra") != "closed", is_remote || has_gpu, cure);

    let free_bytes = fact("free_kib").parse().map(|kib: f64| kib * 1024.0).ok();
    let cure = format!("fifty days take about {}; see that there is room for them", units::bytes(LEAST_FREE_BYTES));
    let found = free_bytes.map_or("unknown".to_owned(), units::bytes);
    check("Free disk", &found, free_bytes >= Some(LEAST_FREE_BYTES), false, &cure);
    if is_remote {
        check("Sanitizer", fact("sanitizer"), true, false, "`deploy --sanitize` needs the one in the CUDA toolkit");
    } else {
        check("git", fact("git"), true, false, "install it, for `init` and `deploy`");
        check("ssh", fact("ssh"), true, false, "install OpenSSH's client, for `deploy`");
    }
    findings
}

/// Only the emulator needs to be told where it is: nvcc has its own.
fn examine_thrust() -> Result<Finding> {
    let found = thrust::find(&[]).map(|folders| folders[0].display().to_string());
    let cure = format!("for programs that use it, run `{}`", thrust::how_to_get()?);
    Ok(Finding {
        what: "Thrust",
        cure: found.is_none().then_some(cure),
        found: found.unwrap_or_default(),
        is_needed: false,
    })
}

fn is_at_least(version: &str, oldest: &str) -> bool {
    let numbers = |text: &str| text.split(['.', '-']).map_while(|it| it.parse().ok()).collect::<Vec<u32>>();
    numbers(version) >= numbers(oldest)
}

#[cfg(test)]
mod tests {
    use super::*;

    const NANO: &str = "system=Linux aarch64;board=NVIDIA Jetson Nano Developer Kit;rust=rustc 1.100.0 (0 2027-01-01);\
                        cargo=cargo 1.100.0;compiler=c++ 7.5.0;nvcc=10.2;libcuda=/usr/lib/libcuda.so.1;tegra=open";

    fn lacks(facts: &str, is_remote: bool) -> Vec<String> {
        let findings = examine(&facts.split(';').filter_map(|it| it.split_once('=')).collect(), is_remote);
        findings
            .iter()
            .filter(|it| it.is_needed)
            .filter_map(|it| Some(format!("{}: {}", it.what, it.cure.as_ref()?)))
            .collect()
    }

    #[test]
    fn each_lack_of_a_nano_gets_its_own_cure() {
        assert!(lacks(NANO, true).is_empty());
        let cases = [
            ("rust=rustc 1.65.0", "rustup"),
            ("cargo=", "rustup"),
            ("compiler=", "apt install g++"),
            ("nvcc=10.0", "cuda-toolkit-10-2"),
            ("libcuda=", "nvidia-l4t-cuda"),
            ("tegra=closed", "usermod -aG video"),
        ];
        for (change, cure) in cases {
            let found = lacks(&format!("{NANO};{change}"), true);
            assert!(found.len() == 1 && found[0].contains(cure), "{change}: {found:?}");
        }
    }

    #[test]
    fn a_mac_needs_no_gpu_and_cannot_be_deployed_to() {
        let mac = "system=Darwin arm64;rust=rustc 1.100.0;cargo=cargo 1.100.0;compiler=Apple clang 17";
        assert!(lacks(mac, false).is_empty());
        assert_eq!(lacks(mac, true).len(), 4);
        assert!(lacks(&format!("{mac};compiler="), false)[0].contains("xcode-select"));
    }
}
