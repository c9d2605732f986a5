"""The package as users install it, outside the checkout."""

import os
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

import gravec

ROOT = Path(__file__).parent.parent


def run(*command, cwd=None):
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    done = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.mark.skipif(not (ROOT / ".git").exists(), reason="needs a git checkout")
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_installed_command_embeds_a_real_graph(source, data, tmp_path):
    target = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        run(sys.executable, "-m", "build", "--outdir", tmp_path, ROOT)
        (target,) = tmp_path.glob("*.whl")
    home = tmp_path / "env"
    venv.create(home)
    paths = sysconfig.get_paths("venv", vars={"base": home, "platbase": home})
    scripts = Path(paths["scripts"])
    run(sys.executable, "-m", "pip", "--python", home, "install", "--no-deps", target)
    # The dependencies come from this environment, which spares a download of them all.
    Path(paths["purelib"], "dependencies.pth").write_text(sysconfig.get_path("purelib"))

    where = run(scripts / "python", "-c", "import gravec; print(gravec.__file__)", cwd=tmp_path)
    assert Path(where.strip()).with_name("py.typed").is_relative_to(home)
    assert Path(where.strip()).with_name("py.typed").exists()
    edges = data / "blogcatalog" / "edges.tsv.gz"
    run(scripts / "gravec", "embed", edges, "-m", "node2vec", "-o", "vectors.parquet", cwd=tmp_path)
    assert gravec.load(tmp_path / "vectors.parquet").vectors.shape == (10_312, 128)
