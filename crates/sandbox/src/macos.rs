//! The sandbox on macOS: a Seatbelt profile for `sandbox-exec`, which becomes the program.

use std::ffi::OsString;
use std::fmt::Write;
use std::path::Path;
use std::process::ExitCode;

use crate::layout::{Access, Layout};
use crate::{Environment, Error, Launch, Spec};

const SANDBOX_EXEC: &str = "/usr/bin/sandbox-exec";

/// What is not named is denied, above all the Mach services that start programs outside.
const BASE: &str = r#"(version 1)
(deny default)
(allow process-exec process-fork sysctl-read file-read* ipc-posix-sem ipc-posix-shm)
(allow signal process-info* (target same-sandbox))
(allow user-preference-read)
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo" "com.apple.system.logger"
               "com.apple.system.notification_center" "com.apple.bsd.dirhelper"))
(allow file-write-data file-ioctl
  (literal "/dev/null" "/dev/zero" "/dev/dtracehelper") (subpath "/dev/fd"))
"#;
const TERMINAL: &str = r#"(allow pseudo-tty)
(allow file-write-data file-ioctl (literal "/dev/tty" "/dev/ptmx") (regex #"^/dev/ttys[0-9]+$"))
(deny file-ioctl (ioctl-command TIOCSTI))
"#;
/// The resolver's is the one Unix socket that stays open.
const NETWORK: &str = r#"(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow network-inbound network-bind (local ip))
(allow system-socket)
(allow mach-lookup
  (global-name "com.apple.SystemConfiguration.configd" "com.apple.SystemConfiguration.DNSConfiguration"
               "com.apple.networkd" "com.apple.trustd.agent"))
"#;

#[derive(Debug)]
pub struct Backend {
    terminal: bool,
}

impl Backend {
    pub fn new(spec: &Spec, _: &Layout) -> Result<Self, Error> {
        if !Path::new(SANDBOX_EXEC).is_file() {
            let remedy = format!("{SANDBOX_EXEC} is missing. Turn the sandbox off");
            return Err(Error::Unavailable(remedy));
        }
        Ok(Self { terminal: spec.terminal })
    }

    pub fn wrap(
        &self,
        layout: &Layout,
        network: bool,
        argv: &[OsString],
        env: Environment,
    ) -> Launch {
        let mut profile = BASE.to_owned();
        profile.extend(self.terminal.then_some(TERMINAL));
        profile.extend(network.then_some(NETWORK));
        let mut wrapped = vec![OsString::from(SANDBOX_EXEC)];
        // The last rule that matches wins. Paths go as parameters, so that none is read as a rule.
        for (index, (path, access)) in layout.layers().enumerate() {
            let (read, write) = match access {
                Access::Read => ("allow", "deny"),
                Access::Write | Access::Scratch => ("allow", "allow"),
                Access::Hidden => ("deny", "deny"),
            };
            let name = format!("(param \"P{index}\")");
            let _ = writeln!(
                profile,
                "({read} file-read-data file-read-xattr (subpath {name}))\n\
                 ({write} file-write* (subpath {name}))\n\
                 (deny file-write-unlink (literal {name}))"
            );
            let mut definition = OsString::from(format!("P{index}="));
            definition.push(path);
            wrapped.extend(["-D".into(), definition]);
        }
        wrapped.extend(["-p".into(), profile.into(), "--".into()]);
        wrapped.extend_from_slice(argv);
        Launch { argv: wrapped, env, linked: false }
    }
}

/// Only Linux has a helper.
pub fn helper(_: &[OsString]) -> ExitCode {
    ExitCode::FAILURE
}
