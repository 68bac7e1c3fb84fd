"""A real Kubernetes control plane on loopback: etcd, kube-apiserver and a few controllers. It has no nodes."""

import os
import secrets
import shutil
import signal
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from devtools import wait_until
from devtools.lab.kubeconfig import Kubeconfig
from devtools.schemas import crds

DEFAULT_VERSION = "1.34.3"
VERSION = os.environ.get("KUBE_LAB_VERSION") or DEFAULT_VERSION
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
INSTALLATION = CACHE / ("kube-lab" if VERSION == DEFAULT_VERSION else f"kube-{VERSION}")
BIN = Path(os.environ.get("KUBE_LAB_BIN") or INSTALLATION / "bin").resolve()
KUBECTL = BIN / "kubectl"
PORT = int(os.environ.get("LAB_PORT") or 16443)
PACKAGES = [f"kubernetes-server={VERSION}", f"kubernetes-client={VERSION}", "etcd"]
CONTROLLERS = "clusterrole-aggregation-controller,validatingadmissionpolicy-status-controller,namespace-controller"


def run(*command: str | Path, cwd: Path | None = None) -> None:
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True, check=False)
    if done.returncode != 0:
        sys.exit(f"{command[0]} exited with {done.returncode}: {done.stderr}")


def install() -> None:
    if not shutil.which("micromamba"):
        sys.exit("install micromamba, or set KUBE_LAB_BIN to a folder with etcd, kubectl and the servers")
    run("micromamba", "create", "-q", "-y", "-p", INSTALLATION, "-c", "conda-forge", *PACKAGES)


def write_credentials(folder: Path, port: int) -> None:
    run("openssl", "genrsa", "-out", "client.key", "2048", cwd=folder)
    # The client certificate is its own authority. Its key also signs service account tokens.
    subject = "/O=system:masters/CN=certified"
    run("openssl", "req", "-x509", "-new", "-key", "client.key", "-subj", subject, "-out", "client.crt", cwd=folder)
    token = secrets.token_hex(16)
    (folder / "tokens.csv").write_text(f"{token},admin,admin,system:masters\n")
    Kubeconfig(port, str(folder / "certs/apiserver.crt"), token).write(folder / "kubeconfig")


def start(folder: Path, program: str, *flags: str) -> None:
    """Starts a server that runs until `down`."""
    with (folder / f"{program}.log").open("w") as log:
        server = subprocess.Popen(["nohup", BIN / program, *flags], stdin=subprocess.DEVNULL, stdout=log, stderr=log)
    (folder / f"{program}.pid").write_text(str(server.pid))


def feature_flags() -> list[str]:
    """Turns on MutatingAdmissionPolicy in the versions where it is beta."""
    version = subprocess.check_output([BIN / "kube-apiserver", "--version"], text=True)
    if version.split(".")[1] not in ("34", "35"):
        return []
    return [
        "--feature-gates=MutatingAdmissionPolicy=true",
        "--runtime-config=admissionregistration.k8s.io/v1beta1=true",
    ]


def start_servers(folder: Path, port: int, *server_flags: str) -> None:
    etcd, peer = f"http://127.0.0.1:{port + 1}", f"http://127.0.0.1:{port + 2}"
    kubectl = [str(KUBECTL), f"--kubeconfig={folder}/kubeconfig"]

    def retry(*arguments: str) -> None:
        failure = f"`kubectl {' '.join(arguments)}` kept failing; the logs are in {folder}"
        command = [*kubectl, *arguments]
        wait_until(lambda: subprocess.run(command, capture_output=True, check=False).returncode == 0, failure, 60)

    flags = [f"--data-dir={folder}/etcd-data", f"--listen-client-urls={etcd}", f"--advertise-client-urls={etcd}"]
    flags += [f"--listen-peer-urls={peer}", f"--initial-advertise-peer-urls={peer}"]
    start(folder, "etcd", *flags, f"--initial-cluster=default={peer}")

    flags = [f"--etcd-servers={etcd}", f"--cert-dir={folder}/certs", f"--secure-port={port}"]
    flags += ["--bind-address=127.0.0.1", "--advertise-address=127.0.0.1", "--endpoint-reconciler-type=none"]
    flags += [f"--token-auth-file={folder}/tokens.csv", f"--client-ca-file={folder}/client.crt"]
    flags += [f"--service-account-{flag}={folder}/client.key" for flag in ("key-file", "signing-key-file")]
    flags += [f"--service-account-issuer=https://127.0.0.1:{port}", "--service-cluster-ip-range=10.96.0.0/24"]
    flags += server_flags
    start(folder, "kube-apiserver", *flags, "--authorization-mode=RBAC", "--allow-privileged", *feature_flags())
    retry("get", "--raw", "/readyz")

    flags = [f"--kubeconfig={folder}/kubeconfig", "--secure-port=0", "--leader-elect=false"]
    start(folder, "kube-controller-manager", *flags, f"--controllers={CONTROLLERS}")
    run(*kubectl, "create", "namespace", "argocd")
    run(*kubectl, "create", "-f", os.environ.get("KUBE_LAB_CRDS") or crds.write(folder / "crds"))
    retry("wait", "--for=condition=Established", "crd", "--all", "--timeout=5s")


def up(folder: Path, port: int, *server_flags: str) -> Path:
    """Starts a control plane with its files in `folder`, which must be absolute. Returns its kubeconfig."""
    if not (BIN / "kube-apiserver").exists():
        install()
    folder.mkdir(parents=True, exist_ok=True)
    down(folder)
    write_credentials(folder, port)
    try:
        start_servers(folder, port, *server_flags)
    except BaseException:
        down(folder)
        raise
    return folder / "kubeconfig"


def down(folder: Path) -> None:
    for program in ("kube-controller-manager", "kube-apiserver", "etcd"):
        file = folder / f"{program}.pid"
        # The server may have ended, and another process may have its id.
        with suppress(FileNotFoundError, ProcessLookupError):
            pid = int(file.read_text())
            if bytes(folder) in Path(f"/proc/{pid}/cmdline").read_bytes():
                os.kill(pid, signal.SIGKILL)
        file.unlink(missing_ok=True)
    shutil.rmtree(folder / "etcd-data", ignore_errors=True)


@contextmanager
def running(*server_flags: str) -> Iterator[Path]:
    """A temporary control plane, which also stops when this process is told to. Yields its kubeconfig."""
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda received, _: sys.exit(128 + received))
    with tempfile.TemporaryDirectory() as name:
        try:
            yield up(Path(name), PORT, *server_flags)
        finally:
            down(Path(name))
