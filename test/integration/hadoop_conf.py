"""Hadoop's settings files."""
from collections.abc import Mapping
from pathlib import Path
from xml.sax.saxutils import escape


def site_xml(settings: Mapping[str, object]) -> str:
    return "".join(f"<property><name>{name}</name><value>{escape(str(value))}</value></property>\n"
                   for name, value in settings.items())


def write_site(path: Path, settings: Mapping[str, object]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"<configuration>\n{site_xml(settings)}</configuration>\n")
