//! Passes this process's standard input to a conversation, in the lines that `serve.sh` reads.

use std::{
    fs::File,
    io::{self, Read, Write},
    sync::{Arc, Mutex, PoisonError},
    thread,
};

/// Holds the connection until the input has ended.
#[derive(Clone)]
pub struct Relay(Arc<Mutex<Option<File>>>);

impl Relay {
    /// The thread is never waited for, since a terminal may have nothing more to say.
    pub fn start(connection: File) -> Relay {
        let relay = Relay(Arc::new(Mutex::new(Some(connection))));
        let twin = relay.clone();
        thread::spawn(move || {
            let mut piece = [0; 4096];
            while let Ok(length @ 1..) = io::stdin().read(&mut piece)
                && twin.send(&piece[..length])
            {}
            twin.end();
        });
        relay
    }

    /// False once nothing more can be sent.
    fn send(&self, piece: &[u8]) -> bool {
        let escape = |&byte: &u8| match byte {
            b' '..=b'~' if byte != b'\\' => char::from(byte).to_string(),
            _ => format!("\\x{byte:02x}"),
        };
        let line = piece.iter().map(escape).collect::<String>() + "\n";
        let mut connection = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        connection.as_mut().is_some_and(|it| it.write_all(line.as_bytes()).is_ok())
    }

    pub fn end(&self) {
        let mut connection = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        // A connection that has dropped is noticed by whoever waits for the answer.
        let _ = connection.take().map(|mut it| it.write_all(b"\n"));
    }
}
