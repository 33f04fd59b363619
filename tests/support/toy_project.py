"""A project's image on the toy stack, with made-up packages and a module of its own."""

import secrets
from contextlib import contextmanager

from gpuenv.image import build_image
from gpuenv.lock import Additions, Sources, lock_additions
from support.images import unique_tag
from support.toy import write_wheel


@contextmanager
def toy_project(engine, toy, folder, packages, lock_format=4, skip_imports=()):
    """`packages` maps each name to its module's source. It yields the tag."""
    for name, source in packages.items():
        write_wheel(folder / "wheels", name, "99", {f"{name}.py": source})
    (folder / "own.py").write_text(f"# {secrets.token_hex()}")
    newer = {"imports": ("own",), "skip_imports": skip_imports} if lock_format >= 4 else {}
    additions = Additions(pip=tuple(f"{name}==99" for name in packages), files=("own.py",), **newer)
    sources, tag = Sources(find_links=(*toy.sources.find_links, folder / "wheels")), unique_tag()
    lock = lock_additions(toy.lock, additions, sources=sources).model_copy(update={"format": lock_format})
    build_image(lock, engine, tag, project_folder=folder, sources=sources)
    try:
        yield tag
    finally:
        engine.remove_image(tag)
