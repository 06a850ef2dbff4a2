//! A study on a real Slurm of two nodes, all on this machine's loopback: one task is cancelled,
//! the study is resumed, and its tables are compared with a local run's.

use std::fs;
use std::net::{TcpListener, ToSocketAddrs};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use duct::{Expression, Handle, cmd};
use rustix::process::{Pid, Signal, kill_process};

use crate::Result;
use crate::measure::Benchmark;

const STUDY: &str = "apps = ['terpword', 'terppaint']\ncount = 10\nseeds = 3\n";
const ON_SLURM: &str = "study study.toml --out cluster --slurm --shards 4 -- --time=10";

struct Cluster {
    settings: PathBuf,
    daemons: Vec<Handle>,
}

impl Cluster {
    fn start(folder: &Path) -> Result<Cluster> {
        let host = cmd!("hostname", "-s").read()?;
        // The daemons bind whatever the host's name resolves to.
        if !(host.as_str(), 0)
            .to_socket_addrs()?
            .all(|address| address.ip().is_loopback())
        {
            return Err(format!(
                "`{host}` does not resolve to loopback, so the daemons would be open to the network"
            )
            .into());
        }
        let listeners = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0"));
        let ports = listeners
            .into_iter()
            .map(|listener| Ok(listener?.local_addr()?.port()))
            .collect::<Result<Vec<u16>>>()?;
        let (at, user) = (folder.display(), cmd!("id", "-un").read()?);
        let mut settings = format!(
            "ClusterName=seed SlurmctldHost={host}(127.0.0.1) SlurmctldPort={} SlurmUser={user} SlurmdUser={user} \
             CommunicationParameters=NoInAddrAny,NoCtldInAddrAny AuthInfo=socket={at}/munge.sock \
             StateSaveLocation={at}/state SlurmdSpoolDir={at}/%n SlurmctldPidFile={at}/controller.pid SlurmdPidFile={at}/%n.pid \
             ProctrackType=proctrack/linuxproc TaskPlugin=task/none MpiDefault=none MailProg=/bin/true ReturnToService=2 \
             SelectType=select/cons_tres SelectTypeParameters=CR_CPU SlurmdParameters=config_overrides SchedulerParameters=batch_sched_delay=0 ",
            ports[0]
        )
        .replace(' ', "\n");
        for (node, port) in ["n1", "n2"].iter().zip(&ports[1..]) {
            settings += &format!(
                "NodeName={node} NodeHostname={host} NodeAddr=127.0.0.1 Port={port} CPUs=1\n"
            );
        }
        let mut cluster = Cluster {
            settings: folder.join("slurm.conf"),
            daemons: Vec::new(),
        };
        fs::write(
            &cluster.settings,
            settings + "PartitionName=all Nodes=ALL Default=YES State=UP\n",
        )?;
        // Munge wants its socket's folder open to all.
        fs::set_permissions(folder, fs::Permissions::from_mode(0o755))?;
        cmd!("mungekey", "--create", format!("--keyfile={at}/munge.key")).run()?;
        let files = [
            ("socket", "sock"),
            ("key-file", "key"),
            ("pid-file", "pid"),
            ("seed-file", "seed"),
        ]
        .map(|(flag, ending)| format!("--{flag}={at}/munge.{ending}"));
        let munge = duct::cmd("munged", files.into_iter().chain(["--foreground".into()]));
        for (number, daemon) in [
            munge,
            cmd!("slurmctld", "-D"),
            cmd!("slurmd", "-D", "-N", "n1"),
            cmd!("slurmd", "-D", "-N", "n2"),
        ]
        .into_iter()
        .enumerate()
        {
            let logged = cluster
                .with(daemon)
                .stderr_to_stdout()
                .stdout_path(folder.join(format!("daemon{number}.log")));
            cluster.daemons.push(logged.unchecked().start()?);
            wait_for("munge", || folder.join("munge.sock").exists())?;
        }
        wait_for("two idle nodes", || {
            cluster.ask(cmd!("sinfo", "--noheader", "--format=%D %t")) == "2 idle"
        })?;
        Ok(cluster)
    }

    fn with(&self, command: Expression) -> Expression {
        command.env("SLURM_CONF", &self.settings)
    }

    fn ask(&self, command: Expression) -> String {
        self.with(command).stderr_null().read().unwrap_or_default()
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        self.ask(cmd!("scancel", "--partition=all"));
        let _ = wait_for("an empty queue", || {
            self.ask(cmd!("squeue", "--noheader")).is_empty()
        });
        for daemon in self.daemons.iter().rev() {
            let _ =
                Pid::from_raw(daemon.pids()[0] as i32).map(|pid| kill_process(pid, Signal::TERM));
            let _ = daemon.wait();
        }
    }
}

fn wait_for(what: &str, holds: impl Fn() -> bool) -> Result<()> {
    let started = Instant::now();
    while !holds() {
        if started.elapsed() > Duration::from_secs(120) {
            return Err(format!("gave up waiting for {what}").into());
        }
        std::thread::sleep(Duration::from_millis(200));
    }
    Ok(())
}

pub fn resume(benchmark: &Benchmark) -> Result<bool> {
    let (folder, cluster) = (&benchmark.folder, Cluster::start(&benchmark.folder)?);
    fs::write(folder.join("study.toml"), STUDY)?;
    let seed = |words: &str| {
        cluster
            .with(duct::cmd(&benchmark.seed, words.split(' ')))
            .dir(folder)
            .stdout_null()
            .stderr_capture()
            .unchecked()
    };
    let first = seed(ON_SLURM).start()?;
    let second_task = || {
        cluster
            .ask(cmd!(
                "squeue",
                "--noheader",
                "--array",
                "--states=RUNNING",
                "--format=%i"
            ))
            .lines()
            .find(|id| id.ends_with("_2"))
            .map(str::to_owned)
    };
    wait_for("the second task", || {
        second_task().is_some() && folder.join("cluster/shards/2-of-4/terpword").exists()
    })?;
    cluster
        .with(cmd!(
            "scancel",
            second_task().ok_or("the second task ended too soon")?
        ))
        .run()?;
    let said = [
        first.into_output()?,
        seed(ON_SLURM).run()?,
        seed("study study.toml --out local").run()?,
    ];
    let [first, second, _] = said
        .each_ref()
        .map(|output| String::from_utf8_lossy(&output.stderr).into_owned());
    eprintln!("{first}{second}");
    let same = cmd!(
        "diff",
        "-rq",
        "-x",
        "shards",
        "-x",
        "seed-store",
        "cluster",
        "local"
    )
    .dir(folder)
    .unchecked()
    .run()?;
    let checks = [
        (
            "The first run names the cancelled shard",
            first.contains("shard 2/4 did not finish"),
        ),
        (
            "The second submits only that one",
            second.contains("submitted 1 shard (2/4)") && said[1].status.success(),
        ),
        (
            "The merge job succeeds",
            fs::read_to_string(folder.join("cluster/shards/slurm/merge.log"))?.contains("Report: "),
        ),
        (
            "Every file equals a local run's",
            said[2].status.success() && same.status.success(),
        ),
    ];
    checks
        .iter()
        .for_each(|(check, holds)| println!("- {check}: {}", if *holds { "yes" } else { "NO" }));
    Ok(checks.iter().all(|(_, holds)| *holds))
}
