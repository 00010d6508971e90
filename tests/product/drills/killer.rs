//! Kills a command at a chosen point of its talk with the store, as a proxy in front of PostgreSQL.
//! The product has no hooks for this, so it dies exactly as it would in the field.

use std::{
    io::{self, Read, Write},
    net::{Ipv4Addr, Shutdown, TcpListener, TcpStream},
    process::{Child, Command, Output, Stdio},
    sync::{Arc, Mutex},
    thread,
    time::Duration,
};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Point {
    /// At this message to the store, or else just before the next ledger entry commits.
    Message(u32),
    BeforeCommit,
    /// The entry is saved, and the process never hears so.
    AfterCommit,
}

#[derive(Default)]
struct Aim {
    point: Option<Point>,
    victim: Option<Child>,
}

pub struct Killer {
    pub port: u16,
    aim: Arc<Mutex<Aim>>,
}

impl Killer {
    pub fn before(server_port: u16) -> Self {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let killer = Self { port: listener.local_addr().unwrap().port(), aim: Arc::default() };
        let aim = killer.aim.clone();
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let server = TcpStream::connect((Ipv4Addr::LOCALHOST, server_port)).unwrap();
                let aim = aim.clone();
                thread::spawn(move || relay(client, server, &aim));
            }
        });
        killer
    }

    pub fn run(&self, command: &mut Command, point: Point) -> Output {
        let command = command.stdout(Stdio::piped()).stderr(Stdio::null());
        let mut aim = self.aim.lock().unwrap();
        let mut victim = command.spawn().unwrap();
        let mut printed = victim.stdout.take().unwrap();
        *aim = Aim { point: Some(point), victim: Some(victim) };
        drop(aim);
        let mut stdout = Vec::new();
        printed.read_to_end(&mut stdout).unwrap();
        let aim = std::mem::take(&mut *self.aim.lock().unwrap());
        Output { status: aim.victim.unwrap().wait().unwrap(), stdout, stderr: Vec::new() }
    }
}

fn relay(mut client: TcpStream, mut server: TcpStream, aim: &Mutex<Aim>) -> io::Result<()> {
    client.set_nodelay(true)?;
    server.set_nodelay(true)?;
    let (mut replies, mut listener) = (server.try_clone()?, client.try_clone()?);
    thread::spawn(move || io::copy(&mut replies, &mut listener));
    let (mut buffer, mut has_entry) = (vec![0; 1 << 20], false);
    while let Ok(length @ 1..) = client.read(&mut buffer) {
        let message = String::from_utf8_lossy(&buffer[..length]);
        has_entry |= message.contains("\"event\":{\"kind\"");
        let commits_entry = message.ends_with("COMMIT\0") && std::mem::take(&mut has_entry);
        let mut aim = aim.lock().unwrap();
        let point = match &mut aim.point {
            Some(Point::Message(left @ 1..)) if !commits_entry => {
                *left -= 1;
                None
            }
            Some(Point::Message(_)) => aim.point.take(),
            _ => aim.point.take_if(|_| commits_entry),
        };
        if point.is_some() {
            aim.victim.as_mut().unwrap().kill()?;
        }
        if matches!(point, None | Some(Point::AfterCommit)) {
            server.write_all(&buffer[..length])?;
        }
        if point.is_some() {
            // Holding the aim meanwhile keeps the next command from starting before the commit ends.
            thread::sleep(Duration::from_millis(100));
            break;
        }
    }
    server.shutdown(Shutdown::Both)
}
