//! One ssh connection, over which requests are made in turn. The other side is `serve.sh`.
//!
//! The only command that ssh runs is [`BOOTSTRAP`]. Scripts, names and arguments all travel as data on its standard
//! input, so nothing of the user's is ever read by a shell.

use std::{
    ffi::OsStr,
    fmt,
    io::{self, BufRead, BufReader, IsTerminal, Write},
    os::{fd::AsFd, unix::ffi::OsStrExt},
    path::Path,
    process::{Child, ChildStdout, Command, Stdio},
    time::{Duration, SystemTime},
};

use anyhow::{Context, Result, ensure};

use super::relay::Relay;

/// It means the same to sh, csh and fish, any of which may be the login shell.
const BOOTSTRAP: &str = r#"bash -c 'IFS= read -r -d "" script && eval "$script"'"#;
const NO_SESSION: &str = "could not start a session; ssh gives its reason above. Check that plain `ssh` gets in \
                          with a key. If the host key is unknown or has changed, find out why before you accept it";

pub struct Session {
    ssh: Child,
    answers: BufReader<ChildStdout>,
    token: String,
    /// For each request.
    pub time_limit: Duration,
}

pub struct Answer {
    pub status: u8,
    pub output: Vec<u8>,
}

/// Trouble with the machine itself, after which no other day could run either.
#[derive(Debug)]
pub enum Lost {
    Connection,
    DiskSpace,
}

impl fmt::Display for Lost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Lost::Connection => "the connection dropped. Run this again, and it carries on from here",
            Lost::DiskSpace => "the other machine's disk is full. Free some space and run this again: it carries on",
        })
    }
}

impl std::error::Error for Lost {}

impl Session {
    /// `functions` is the bash that defines the requests.
    pub fn start(host: &str, ssh_config: Option<&Path>, functions: &str) -> Result<Session> {
        let is_plain = !host.starts_with('-') && !host.contains(|c: char| c.is_whitespace() || c.is_control());
        ensure!(is_plain && !host.is_empty(), "name the host as USER@HOST, ssh://USER@HOST:PORT or an ssh alias");
        let mut ssh = Command::new("ssh");
        ssh.args(ssh_config.iter().flat_map(|file| [OsStr::new("-F"), file.as_os_str()]));
        // These outrank the user's configuration. With nobody to ask, an unknown host key is refused.
        let batch = if io::stdin().is_terminal() { "BatchMode=no" } else { "BatchMode=yes" };
        let options =
            [batch, "StrictHostKeyChecking=ask", "ConnectTimeout=30", "ServerAliveInterval=30", "RemoteCommand=none"];
        ssh.args(options.map(|option| format!("-o{option}"))).args(["-T", "--", host, BOOTSTRAP]);
        let mut ssh = ssh.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().context("could not start `ssh`")?;

        let answers = BufReader::new(ssh.stdout.take().context("ssh has no output")?);
        // It starts with a byte that text lacks, so that no prompt is held back for looking like its start.
        let token = format!("\x1ecuda100-{:x}", SystemTime::UNIX_EPOCH.elapsed()?.as_nanos());
        let script = [include_str!("path.sh"), functions, include_str!("serve.sh")].join("\n");
        let opening = format!("{script}\0{token}\0");
        let mut session = Session { ssh, answers, token, time_limit: Duration::from_secs(600) };
        // The first answer holds whatever the login shell printed.
        session.exchange(opening.as_bytes(), &mut io::sink()).ok().context(NO_SESSION)?;
        Ok(session)
    }

    /// Makes a request, and copies its output to `watcher` as it comes. `payload` is for the function to read.
    pub fn request(&mut self, words: &[impl AsRef<OsStr>], payload: &[u8], watcher: &mut dyn Write) -> Result<Answer> {
        let request = [&self.encode(words), payload].concat();
        let answer = self.exchange(&request, watcher).map_err(|_| Lost::Connection)?;
        ensure!(answer.status == 0 || !answer.text().contains("No space left on device"), Lost::DiskSpace);
        Ok(answer)
    }

    /// Makes a request that should succeed, and returns its output.
    pub fn ask(&mut self, words: &[impl AsRef<OsStr>]) -> Result<Vec<u8>> {
        self.request(words, &[], &mut io::sink())?.into_output()
    }

    /// Makes a request whose function reads this process's standard input.
    pub fn converse(&mut self, words: &[impl AsRef<OsStr>], watcher: &mut dyn Write) -> Result<Answer> {
        let request = self.encode(words);
        let requests = self.ssh.stdin.as_mut().context("ssh has no input")?;
        requests.write_all(&request).map_err(|_| Lost::Connection)?;
        let relay = Relay::start(requests.as_fd().try_clone_to_owned()?.into());
        let answer = self.exchange(&[], watcher).map_err(|_| Lost::Connection);
        relay.end();
        self.ssh.stdin.as_mut().context("ssh has no input")?.write_all(b"\n").map_err(|_| Lost::Connection)?;
        Ok(answer?)
    }

    fn encode(&self, words: &[impl AsRef<OsStr>]) -> Vec<u8> {
        let mut request = format!("{}\0{}\0", self.time_limit.as_secs().max(1), words.len()).into_bytes();
        words.iter().for_each(|word| request.extend(word.as_ref().as_bytes().iter().chain(b"\0")));
        request
    }

    fn exchange(&mut self, request: &[u8], watcher: &mut dyn Write) -> Result<Answer> {
        self.ssh.stdin.as_mut().context("ssh has no input")?.write_all(request)?;
        let (token, mut output, mut shown) = (self.token.as_bytes(), Vec::new(), 0);
        loop {
            let arrived = self.answers.fill_buf()?;
            ensure!(!arrived.is_empty(), "the answer was cut short");
            let length = arrived.len();
            output.extend(arrived);
            self.answers.consume(length);

            let may_be_token = |rest: &[u8]| rest.iter().zip(token).all(|(one, other)| one == other);
            let end = (shown..output.len()).find(|&at| may_be_token(&output[at..])).unwrap_or(output.len());
            let _ = watcher.write_all(&output[shown..end]).and_then(|()| watcher.flush());
            shown = end;
            if let Some(status) = output[end..].strip_prefix(token).and_then(|rest| rest.strip_suffix(b"\n")) {
                let status = str::from_utf8(status)?.trim().parse()?;
                output.truncate(end);
                return Ok(Answer { status, output });
            }
        }
    }
}

impl Drop for Session {
    /// The end of its input ends the script, and with it ssh.
    fn drop(&mut self) {
        drop(self.ssh.stdin.take());
        let _ = self.ssh.wait();
    }
}

impl Answer {
    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.output).into_owned()
    }

    pub fn into_output(self) -> Result<Vec<u8>> {
        ensure!(self.status == 0, "{}", self.text().trim());
        Ok(self.output)
    }
}
