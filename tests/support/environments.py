"""A virtual environment with one wheel in it, in which .pth files run."""

import json
import site
import venv
import zipfile

from support import projects


class Environment:
    def __init__(self, folder, wheel, with_backend=True):
        venv.create(folder)
        self.folder = folder
        self.site = next(folder.glob("lib/*/site-packages"))
        with zipfile.ZipFile(wheel) as archive:
            archive.extractall(self.site)
        if with_backend:
            lines = [f"import site; site.addsitedir({path!r})" for path in site.getsitepackages()]
            projects.write(self.site, {"outer.pth": "\n".join(lines)})

    def python(self, code, **options):
        interpreter = self.folder / "bin/python"
        return projects.python(code, interpreter=interpreter, cwd=self.folder, **options)

    def command(self, *args, **options):
        command = (self.folder / "bin/python", "-P", "-m", "gpu_build_backend", *args, "--json")
        return json.loads(projects.run(*command, cwd=self.folder, **options).stdout)
