//! Another machine, with a copy of the workspace or of a program that is kept current over ssh.

mod listing;
mod relay;
mod session;
mod sources;

use std::{
    ffi::OsStr,
    io,
    os::unix::ffi::OsStrExt,
    path::{Component, Path, PathBuf},
    time::Duration,
};

use anyhow::{Context, Result, ensure};
use report::{units, warn};

pub use self::{
    session::{Lost, Session},
    sources::Sources,
};
use crate::{
    text_file,
    workspace::{Day, Workspace},
};

pub const HOST_VARIABLE: &str = "CUDA100_HOST";
pub const SSH_CONFIG_VARIABLE: &str = "CUDA100_SSH_CONFIG";

#[derive(clap::Args)]
#[command(next_help_heading = "The other machine")]
pub struct Options {
    /// The folder to work in there, which must be new, empty or an earlier run's [default: cuda100/<workspace>, or cuda100-programs]
    #[arg(long, env = "CUDA100_REMOTE_DIR", value_name = "FOLDER")]
    remote_dir: Option<PathBuf>,
    /// In place of ~/.ssh/config
    #[arg(long, env = SSH_CONFIG_VARIABLE, value_name = "FILE")]
    ssh_config: Option<PathBuf>,
    /// How long one build or run may take there
    #[arg(long, value_name = "SECONDS", default_value_t = 3600, value_parser = clap::value_parser!(u32).range(1..))]
    timeout: u32,
}

impl Options {
    /// The same, whatever the current folder becomes.
    pub fn with_absolute_paths(&self) -> io::Result<Options> {
        let ssh_config = self.ssh_config.as_ref().map(std::path::absolute).transpose()?;
        Ok(Options { remote_dir: self.remote_dir.clone(), ssh_config, timeout: self.timeout })
    }
}

pub struct Machine {
    pub session: Session,
}

impl Machine {
    /// Connects, claims the folder, and makes its files the same as `sources`. Days will run on `backend`.
    pub fn open(
        workspace: &Workspace,
        sources: &Sources,
        host: &str,
        options: &Options,
        backend: &str,
    ) -> Result<Machine> {
        let default = Path::new("cuda100").join(workspace.root.file_name().unwrap_or("workspace".as_ref()));
        Machine::connect(sources, host, options, &default, ["source", backend])
    }

    /// As [`Machine::open`], for a whole CUDA program. That needs nvcc there, and no Rust.
    pub fn open_for_program(sources: &Sources, host: &str, options: &Options) -> Result<Machine> {
        Machine::connect(sources, host, options, Path::new("cuda100-programs"), ["program", "nvcc"])
    }

    /// `copy` is the folder inside the claimed one that mirrors `sources`, and `needs` is what `prepare` takes.
    fn connect(
        sources: &Sources,
        host: &str,
        options: &Options,
        default: &Path,
        [copy, needs]: [&str; 2],
    ) -> Result<Machine> {
        let folder = options.remote_dir.as_deref().unwrap_or(default);
        // A relative path starts at the home folder, which is what `~` would have meant.
        let folder = Path::new(".").join(folder.strip_prefix("~").unwrap_or(folder));

        let mut session = Session::start(host, options.ssh_config.as_deref(), include_str!("agent.sh"))?;
        session.time_limit = Duration::from_secs(options.timeout.into());
        session
            .ask(&["open".as_ref(), folder.as_os_str(), copy.as_ref()])
            .context("could not use the folder on the other machine")?;
        let unready = "the other machine is not ready, and `cargo xtask doctor USER@HOST` gives the cure";
        session.ask(&["prepare", needs]).context(unready)?;
        let mut machine = Machine { session };
        machine.update(sources).context("could not send the sources")?;
        Ok(machine)
    }

    pub fn hashes(&mut self) -> Result<sources::Hashes> {
        sources::parse_hashes(&self.session.ask(&["hashes"])?)
    }

    /// The other machine hashes what it really has, so a file that was cut short last time is sent again.
    fn update(&mut self, sources: &Sources) -> Result<()> {
        let theirs = self.hashes()?;
        let stale: Vec<&OsStr> =
            theirs.keys().filter(|it| !sources.hashes.contains_key(*it)).map(|it| it.as_ref()).collect();
        for files in stale.chunks(200) {
            self.session.ask(&[&["remove".as_ref()], files].concat())?;
        }
        let changed = sources.hashes.iter().filter(|(path, hash)| theirs.get(*path) != Some(hash));
        let changed: Vec<_> = changed.map(|(path, _)| (sources.root.join(path), path.clone())).collect();
        let bytes = self.send(&changed)?;
        warn(format!("Files sent: {} ({}). Removed: {}.", changed.len(), units::bytes(bytes as f64), stale.len()));
        Ok(())
    }

    /// Sends each file here to its path in the workspace there. Returns the bytes sent.
    pub fn send(&mut self, files: &[(PathBuf, PathBuf)]) -> Result<usize> {
        if files.is_empty() {
            return Ok(0);
        }
        let mut archive = tar::Builder::new(Vec::new());
        archive.mode(tar::HeaderMode::Deterministic);
        for (here, there) in files {
            archive.append_path_with_name(here, there).with_context(|| format!("could not read {}", here.display()))?;
        }
        let archive = archive.into_inner()?;
        self.session.request(&["receive", &archive.len().to_string()], &archive, &mut io::sink())?.into_output()?;
        Ok(archive.len())
    }

    pub fn fetch(&mut self, there: &Path) -> Result<Vec<u8>> {
        self.session.ask(&["fetch".as_ref(), there.as_os_str()])
    }

    /// Copies the day's `output/` to ours, and deletes nothing from ours.
    pub fn fetch_pictures(&mut self, workspace: &Workspace, day: &Day) -> Result<()> {
        let folder = Path::new(&day.name()).join("output");
        let names = self.session.ask(&["list".as_ref(), folder.as_os_str()])?;
        for name in names.split(|&byte| byte == 0).filter(|name| !name.is_empty()) {
            let picture = folder.join(OsStr::from_bytes(name));
            let is_inside = picture.components().all(|part| matches!(part, Component::Normal(_)));
            ensure!(is_inside, "{} lies outside the day's output folder", picture.display());
            text_file::replace(&workspace.root.join(&picture), &self.fetch(&picture)?)?;
            warn(format!("Brought back {}", picture.display()));
        }
        Ok(())
    }
}
