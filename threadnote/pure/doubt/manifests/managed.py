"""The manifests of Gradle, Maven, .NET, Bundler and Mix."""

import re
import tomllib

from threadnote.pure.doubt.facts import Dependency, Include, Manifest, Task
from threadnote.pure.doubt.manifests.reading import Locator, string, table, version_of

_GRADLE_TASK = (
    r"""^[ \t]*+(?:task[ (]++['"]?|tasks\.(?:register|create)(?:<[\w.]++>)?\(\s*+['"]"""
    r"|val (?=\w++ by tasks\.))([\w-]++)"
)
_GRADLE_DEPENDENCY = r"""^[ \t]*+\w++[ (]++(?:platform\()?['"]([\w.-]++:[\w.-]++):?([^'"\n]*+)"""
_GRADLE_VERSIONS = {
    "java": r"(?:JavaLanguageVersion\.of\(|jvmToolchain\(|sourceCompatibility *+= *+"
    r"""(?:JavaVersion\.VERSION_|['"])?)(\d[\d._]*+)""",
    "kotlin": r"""kotlin[(".]++(?:jvm|android|multiplatform)['")]++ version ['"]([\d.]++)""",
}
_MAVEN_DEPENDENCY = (
    r"<(?:dependency|plugin)>\s*+(?:<groupId>([^<]*+)</groupId>\s*+)?"
    r"<artifactId>([^<]++)</artifactId>\s*+(?:<version>([^<]*+))?"
)
_MAVEN_VERSIONS = {"java": r"<(?:maven\.compiler\.(?:release|source)|java\.version)>([\d.]++)"}
_NUGET = r'<Package(?:Reference|Version)\s++Include="([^"]++)"(?:\s++Version="([^"]*+)")?'
_GEM = r"""(?:^[ \t]*+gem|_dependency)[ (]++['"]([\w.-]++)['"](?:, *+['"]([^'"\n]++))?"""
_RUBY_VERSIONS = {"ruby": r"""(?:^ruby|required_ruby_version *+=) ++['"]([^'"\n]++)"""}


def build_gradle(code: str) -> Manifest:
    """Read a Gradle build file. Plugins add most of the tasks, so the list is never complete."""
    find = Locator(code)
    versions = find.versions(_GRADLE_VERSIONS, code)
    return Manifest(
        ecosystem="maven",
        tasks=tuple(Task("gradle", it[1], line) for it, line in find.matches(_GRADLE_TASK, code)),
        dependencies=_dependencies("maven", _GRADLE_DEPENDENCY, code),
        versions=tuple(it._replace(version=it.version.replace("_", ".")) for it in versions),
        includes=(Include("gradle", ""),),
    )


def settings_gradle(code: str) -> Manifest:
    lists = re.findall(r"(?m)^include(?:\(([^()]*+)\)| (.*))", code)
    names = (name for each in lists for name in re.findall(r"""['"]:?([\w:.-]++)""", "".join(each)))
    return Manifest(ecosystem="maven", members=tuple(it.replace(":", "/") for it in names))


def gradle_catalog(text: str) -> Manifest:
    document, find = tomllib.loads(text), Locator(text)
    versions, needed = table(document, "versions"), []
    for alias, library in table(document, "libraries").items():
        parts = table(library)
        written = (
            string(parts.get("module", library)) or f"{parts.get('group')}:{parts.get('name')}"
        )
        coordinates = written.split(":")
        shared = versions.get(string(table(parts, "version").get("ref")))
        version = "".join(coordinates[2:3]) or version_of(shared or parts)
        line = find.line("libraries", alias)
        needed.append(Dependency("maven", ":".join(coordinates[:2]), version, line))
    return Manifest(ecosystem="maven", dependencies=tuple(needed))


def gradle_wrapper(code: str) -> Manifest:
    return Manifest(versions=Locator(code).versions({"gradle": r"/gradle-([\d.]+)-"}, code))


def pom_xml(code: str) -> Manifest:
    find = Locator(code)
    properties = dict(re.findall(r"<([\w.-]++)>([^<>]++)</", code))
    needed = []
    for found, _ in find.matches(_MAVEN_DEPENDENCY, code):
        name, version = f"{found[1] or ''}:{found[2]}".lstrip(":"), found[3] or ""
        version = properties.get(version[2:-1], "") if version.startswith("${") else version
        needed.append(Dependency("maven", name, version, find.at(found.start(2))))
    return Manifest(
        ecosystem="maven",
        dependencies=tuple(needed),
        versions=find.versions(_MAVEN_VERSIONS, code),
        members=tuple(re.findall(r"<module>([^<]++)", code)),
    )


def dotnet_project(code: str) -> Manifest:
    versions = Locator(code).versions({"dotnet": r"<TargetFrameworks?>net(\d++\.\d++)"}, code)
    return Manifest("nuget", dependencies=_dependencies("nuget", _NUGET, code), versions=versions)


def gemfile(code: str) -> Manifest:
    """A Gemfile or a gemspec."""
    versions = Locator(code).versions(_RUBY_VERSIONS, code)
    return Manifest("gem", dependencies=_dependencies("gem", _GEM, code), versions=versions)


def mix_exs(code: str) -> Manifest:
    needed = _dependencies("hex", r'\{:(\w++), *+"([~>=<\d][^"\n]*+)"', code)
    versions = Locator(code).versions({"elixir": r'\belixir: *+"([^"\n]++)'}, code)
    return Manifest("hex", dependencies=needed, versions=versions)


def _dependencies(ecosystem: str, pattern: str, code: str) -> tuple[Dependency, ...]:
    """The matches of a pattern whose groups are a name and a version."""
    found = Locator(code).matches(pattern, code)
    return tuple(Dependency(ecosystem, it[1], it[2] or "", line) for it, line in found)
