"""Makes local stand-ins for the public base images, for an engine that cannot pull them.

    python tests/stack/stand_ins.py target/debug/enetd

prints the variables that point compose.yaml at them. They are made from this machine's own files:

- The builder's `cargo` compiles nothing. It checks its arguments and puts the given binary where
  a release build would.
- The runtime holds the C libraries that the distroless image has, and no others.
- The proxy holds the `nginx` on PATH.
"""

import io
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

IMAGES = {
    "BUILD_IMAGE": "enetd-stand-in:build",
    "RUN_IMAGE": "enetd-stand-in:run",
    "PROXY_IMAGE": "enetd-stand-in:proxy",
}
# Images built on the stand-ins inherit it, so that all can be removed together.
LABEL = "enetd.stand-in=true"
DISTROLESS_LIBRARIES = re.compile(r"(ld-linux.*|libc|libm|libgcc_s|libstdc\+\+)\.so")
CARGO = b"""#!/bin/sh
set -e
test "$*" = "build --release --locked"
mkdir -p target/release
cp /prebuilt/enetd target/release/enetd
"""

# From a path in the image to the file to copy there, or to a script's text.
Files = dict[str, Path | bytes]


def libraries(binary: Path) -> Files:
    """The shared libraries of a binary: its loader in place, and the rest in /usr/lib."""
    listing = subprocess.check_output(["ldd", binary], text=True)
    files: Files = {}
    for name, path in re.findall(r"^\s*(?:(\S+) => )?(/\S+)", listing, re.MULTILINE):
        files[name if name.startswith("/") else f"/usr/lib/{name}" if name else path] = Path(path)
    return files


def program(name: str) -> Files:
    """A program on PATH, in /bin, with its libraries."""
    path = shutil.which(name)
    if path is None:
        raise FileNotFoundError(f"{name} is not on PATH; .ci/run shows how to install it")
    return {f"/bin/{name}": Path(path), **libraries(Path(path))}


def import_image(tag: str, files: Files) -> None:
    with tempfile.NamedTemporaryFile(suffix=".tar") as archive:
        with tarfile.open(archive.name, "w") as tar:
            scratch = tarfile.TarInfo("tmp")
            scratch.type, scratch.mode = tarfile.DIRTYPE, 0o1777
            tar.addfile(scratch)
            for path, source in files.items():
                content = source if isinstance(source, bytes) else source.read_bytes()
                entry = tarfile.TarInfo(path.lstrip("/"))
                entry.size, entry.mode = len(content), 0o755
                tar.addfile(entry, io.BytesIO(content))
        changes = ["--change=ENV PATH=/usr/local/bin:/bin", f"--change=LABEL {LABEL}"]
        command = ["docker", "import", *changes, archive.name, tag]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)


def make(binary: Path) -> dict[str, str]:
    """Imports the three images, and returns the variables that name them."""
    tools = program("sh") | program("mkdir") | program("cp")
    import_image(IMAGES["BUILD_IMAGE"], {**tools, "/bin/cargo": CARGO, "/prebuilt/enetd": binary})
    needed = libraries(binary).items()
    shipped = {path: file for path, file in needed if DISTROLESS_LIBRARIES.match(Path(path).name)}
    import_image(IMAGES["RUN_IMAGE"], shipped)
    import_image(IMAGES["PROXY_IMAGE"], program("nginx"))
    return IMAGES


if __name__ == "__main__":
    for variable, image in make(Path(sys.argv[1])).items():
        print(f"export {variable}={image}")
