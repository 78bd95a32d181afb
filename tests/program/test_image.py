"""Runs the Dockerfile's last stage under bubblewrap: not as root, read-only, with no network."""

import contextlib
import json
import os
import re
import shutil
import signal
import stat
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

import pytest
import yaml
from program import PROGRAM, ROOT, get_json_lines, run_comity
from server import wait_until

TEXT = "garden moron river"
API_KEY = "example-key"
# Creates a network namespace that has only a loopback interface.
NETWORK_SANDBOX = ["bwrap", "--unshare-user", "--unshare-net", "--dev-bind", "/", "/"]


@dataclass
class Image:
    root: Path
    env: dict = field(default_factory=dict)
    arguments: dict = field(default_factory=dict)
    """The argument text of every other instruction, by its name."""

    def get_command(self, instruction):
        """Returns the JSON array of an instruction in exec form."""
        text = self.arguments[instruction]
        return json.loads(text[text.index("[") :])


@dataclass
class Container:
    image: Image
    network_process_id: int

    def wrap_command(self, command, env=None, options=()):
        user_id, group_id = self.image.arguments["USER"].split(":")
        variables = (self.image.env | (env or {})).items()
        return [
            *("nsenter", f"--target={self.network_process_id}", "--user", "--net"),
            *("--preserve-credentials", "bwrap", "--unshare-all", "--share-net", "--as-pid-1"),
            *("--die-with-parent", "--uid", user_id, "--gid", group_id, "--cap-drop", "ALL"),
            *("--ro-bind", self.image.root, "/", "--proc", "/proc", "--dev", "/dev"),
            # Every container runtime mounts /dev/shm.
            *(
                "--tmpfs",
                "/dev/shm",
                "--remount-ro",
                "/dev",
                "--chdir",
                "/",
                "--clearenv",
                *options,
            ),
            *(word for name, value in variables for word in ("--setenv", name, value)),
            *command,
        ]

    def run_command(self, *command):
        return subprocess.run(self.wrap_command(command), capture_output=True, text=True)

    def run_entrypoint(self, *arguments):
        return self.run_command(*self.image.get_command("ENTRYPOINT"), *arguments)

    def send_request(self, port, path, *options):
        url = f"http://127.0.0.1:{port}{path}"
        return self.run_command("/usr/bin/wget", "-q", "-O", "-", *options, url)

    @contextlib.contextmanager
    def run_server(self, env):
        """Runs the default command. On exit, sends SIGTERM and asserts exit status 0."""
        command = [*self.image.get_command("ENTRYPOINT"), *self.image.get_command("CMD")]
        reader, writer = os.pipe()
        command = self.wrap_command(command, env, ["--info-fd", str(writer)])
        with subprocess.Popen(command, stdout=subprocess.PIPE, pass_fds=[writer]) as process:
            try:
                os.close(writer)
                with open(reader) as stream:
                    process_id = json.load(stream)["child-pid"]
                assert process.stdout.readline().startswith(b"Listening on ")
                yield
                os.kill(process_id, signal.SIGTERM)
                assert process.wait(60) == 0
            finally:
                process.kill()


def read_dockerfile_stages():
    """Returns the (instruction, argument text) pairs of each stage."""
    stages = []
    for line in (ROOT / "Dockerfile").read_text().replace("\\\n", " ").splitlines():
        if line and not line.startswith("#"):
            if line.startswith("FROM "):
                stages.append([])
            stages[-1].append(tuple(line.split(maxsplit=1)))
    return stages


def read_compose_service():
    return yaml.safe_load((ROOT / "deploy/compose.yaml").read_text())["services"]["comity"]


def read_pod_spec():
    deployment = next(yaml.safe_load_all((ROOT / "deploy/kubernetes.yaml").read_text()))
    return deployment["spec"]["template"]["spec"]


@pytest.fixture(scope="module")
def image(tmp_path_factory, tiny_moderation_model):
    for tool in "bwrap", "busybox", "nsenter", "strip":
        if not shutil.which(tool):
            pytest.skip(f"{tool} is not installed")
    if subprocess.run([*NETWORK_SANDBOX, "true"]).returncode != 0:
        pytest.skip("bwrap cannot create user and network namespaces")

    build_stage, (base, copy, *instructions) = read_dockerfile_stages()
    assert build_stage[-1][1].endswith("deploy/assemble-root build/comity /image")
    assert (base, copy) == (("FROM", "scratch"), ("COPY", "--from=build /image /"))
    image = Image(tmp_path_factory.mktemp("image") / "root")
    subprocess.run(
        [ROOT / "deploy/assemble-root", PROGRAM, image.root],
        env=os.environ | {"COMITY_MODERATION_MODEL": str(tiny_moderation_model / "adapter")},
        umask=0o077,
        check=True,
    )
    for instruction, text in instructions:
        if instruction == "ENV":
            image.env |= dict(assignment.split("=") for assignment in text.split())
        else:
            assert instruction in {"USER", "RUN", "EXPOSE", "HEALTHCHECK", "ENTRYPOINT", "CMD"}
            assert instruction not in image.arguments
            image.arguments[instruction] = text
    yield image
    shutil.rmtree(image.root)


@pytest.fixture
def container(image):
    command = [*NETWORK_SANDBOX, "sh", "-c", "echo $$; exec cat"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        yield Container(image, int(process.stdout.readline()))


@pytest.fixture(scope="module")
def expected_score(tiny_moderation_model):
    (result,) = get_json_lines("predict", tiny_moderation_model / "adapter", "--text", TEXT)
    return pytest.approx(result["score"], abs=1e-5)


def get_served_score(container, port):
    body = ["--post-data", json.dumps({"texts": [TEXT]})]
    assert "401" in container.send_request(port, "/v1/classify", *body).stderr
    key = ["--header", f"Authorization: Bearer {API_KEY}"]
    response = container.send_request(port, "/v1/classify", *body, *key)
    assert response.returncode == 0, response.stderr
    return json.loads(response.stdout)["results"][0]["score"]


def test_every_user_can_read_the_image_and_only_its_owner_can_write(image):
    # In the sandbox the image's user owns the files, so running the program does not show this.
    assert int(image.arguments["USER"].split(":")[0]) != 0
    for path in image.root, *image.root.rglob("*"):
        mode = path.lstat().st_mode
        assert stat.S_IMODE(mode) == (0o755 if mode & stat.S_IXUSR else 0o644), path


def test_image_scores_with_its_model_on_a_read_only_root(container, expected_score):
    result = container.run_command(*container.image.get_command("RUN"))
    assert result.returncode == 0, result.stderr
    assert json.loads(container.run_entrypoint("predict", "--text", TEXT).stdout)["score"] == (
        expected_score
    )
    result = container.run_entrypoint("export", "builtin:moderation", "-o", "/copy")
    assert "Read-only file system" in result.stderr


def test_image_does_not_serve_without_an_api_key(container):
    result = container.run_entrypoint(*container.image.get_command("CMD"))
    assert result.returncode == 2
    assert "--open" in result.stderr


def test_compose_service_passes_the_health_check_and_scores(container, expected_score):
    service = read_compose_service()
    assert int(service["environment"]["COMITY_THREADS"]) == service["cpus"]
    port = service["ports"][0].rpartition(":")[2]
    assert port == container.image.arguments["EXPOSE"]
    health_check = container.image.get_command("HEALTHCHECK")
    assert container.run_command(*health_check).returncode == 1
    with container.run_server(service["environment"] | {"COMITY_API_KEY": API_KEY}):
        wait_until(lambda: container.run_command(*health_check).returncode == 0)
        assert get_served_score(container, port) == expected_score


def test_kubernetes_container_passes_its_probes_and_scores(container, expected_score):
    pod = read_pod_spec()
    (spec,) = pod["containers"]
    ports = {port["name"]: port["containerPort"] for port in spec["ports"]}
    env = {variable["name"]: variable.get("value") for variable in spec["env"]}
    shutdown_seconds = int(env["COMITY_SHUTDOWN_DELAY"]) + int(env["COMITY_SHUTDOWN_TIMEOUT"])
    assert shutdown_seconds < pod["terminationGracePeriodSeconds"]
    env |= {"COMITY_API_KEY": API_KEY, "COMITY_THREADS": spec["resources"]["limits"]["cpu"]}
    with container.run_server(env | {"COMITY_SHUTDOWN_DELAY": "0"}):
        for probe in "startupProbe", "readinessProbe", "livenessProbe":
            target = spec[probe]["httpGet"]
            response = container.send_request(ports[target["port"]], target["path"])
            assert response.returncode == 0, response.stderr
        assert get_served_score(container, ports["http"]) == expected_score


def test_every_variable_of_the_deployment_files_names_an_option_of_serve():
    # The server ignores a variable that names no option.
    files = ["Dockerfile", "docs/guides/deployment.md"]
    files += [f"deploy/{name}" for name in ("compose.yaml", "kubernetes.yaml", "comity.service")]
    text = "".join((ROOT / file).read_text() for file in files)
    names = set(re.findall(r"COMITY_([A-Z_]+)", text)) - {"MODERATION_MODEL", "MODEL"}
    options = re.findall(r"--([a-z-]+)", run_comity("serve", "--help").stdout)
    assert "API_KEY" in names
    assert names <= {option.upper().replace("-", "_") for option in options}
