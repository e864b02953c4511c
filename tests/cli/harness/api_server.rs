//! A real Kubernetes API server on loopback, with its own etcd and no nodes.

use std::fs::File;
use std::net::TcpListener;
use std::process::{Child, Command};
use std::thread::sleep;
use std::time::Duration;

use serde_json::{Value as Json, json};

use crate::harness::sandbox::{Outcome, Run, Sandbox};

pub struct ApiServer {
    folder: Sandbox,
    processes: Vec<Child>,
}

impl ApiServer {
    pub fn start() -> Self {
        let listeners = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
        let [clients, peers, api] = listeners.map(|listener| listener.local_addr().unwrap().port());
        let mut server = Self {
            folder: Sandbox::new(),
            processes: Vec::new(),
        };
        server
            .folder
            .write("tokens.csv", "test,test,test,system:masters\n");
        let config = json!({
            "current-context": "test",
            "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
            "clusters": [{"name": "test", "cluster": {"server": format!("https://127.0.0.1:{api}"), "insecure-skip-tls-verify": true}}],
            "users": [{"name": "test", "user": {"token": "test"}}],
        });
        server.folder.write("kubeconfig", config.to_string());
        let [clients, peers] = [clients, peers].map(|port| format!("http://127.0.0.1:{port}"));
        server.spawn(
            "etcd",
            &format!(
                "--unsafe-no-fsync --listen-client-urls {clients} --advertise-client-urls {clients} --listen-peer-urls {peers} \
                 --initial-advertise-peer-urls {peers} --initial-cluster default={peers}"
            ),
        );
        // The server makes its own serving key before it reads the one for service accounts, so one key does for both.
        server.spawn(
            "kube-apiserver",
            &format!(
                "--etcd-servers {clients} --bind-address 127.0.0.1 --advertise-address 127.0.0.1 --secure-port {api} \
                 --endpoint-reconciler-type none --cert-dir keys --token-auth-file tokens.csv \
                 --service-account-key-file keys/apiserver.key --service-account-signing-key-file keys/apiserver.key \
                 --service-account-issuer test --service-cluster-ip-range 10.0.0.0/16 \
                 --disable-admission-plugins NamespaceLifecycle,ServiceAccount"
            ),
        );
        for _ in 0..240 {
            if server.shell("kubectl get --raw /readyz").status == 0 {
                return server;
            }
            sleep(Duration::from_millis(500));
        }
        panic!(
            "the API server did not start:\n{}",
            server.folder.read("kube-apiserver.log")
        );
    }

    fn spawn(&mut self, program: &str, arguments: &str) {
        let log = File::create(self.folder.path(&format!("{program}.log"))).unwrap();
        self.processes.push(
            self.folder
                .command(program)
                .words(arguments)
                .stderr(log)
                .spawn()
                .unwrap(),
        );
    }

    fn connected(&self, program: &str) -> Command {
        let mut command = self.folder.command(program);
        command.env("KUBECONFIG", self.folder.path("kubeconfig"));
        command
    }

    /// Runs a command line whose `kubectl` talks to this server.
    pub fn shell(&self, line: &str) -> Outcome {
        self.connected("sh").args(["-c", line]).run()
    }

    /// Runs `kubectl` on this object.
    pub fn send(&self, arguments: &str, object: &Json) -> Outcome {
        self.connected("kubectl")
            .words(arguments)
            .words("-f - -o json")
            .run_with(&object.to_string())
    }
}

impl Drop for ApiServer {
    fn drop(&mut self) {
        for process in &mut self.processes {
            let _ = process.kill();
            let _ = process.wait();
        }
    }
}
