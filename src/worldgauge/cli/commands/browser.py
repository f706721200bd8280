from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def command(
    site: Annotated[
        str, Argument(metavar="SITE", help="genie3, happyoyster, hyworld2, or a profile's file.")
    ],
    port: Annotated[
        int | None, Option(min=1, max=65535, metavar="N", help="By default the site's own.")
    ] = None,
    url: Annotated[
        str | None, Option("--url", metavar="URL", help="Another address for the site.")
    ] = None,
    chrome: Annotated[str | None, Option(metavar="PATH", help="By default, found on PATH.")] = None,
    user_data: Annotated[
        Path | None, Option(metavar="DIR", help="Where Chrome keeps the sign-in.")
    ] = None,
    flag: Annotated[
        list[str] | None, Option("--flag", metavar="FLAG", help="A further flag for Chrome.")
    ] = None,
    print_profile: Annotated[
        bool, Option("--print-profile", help="Print the site's profile, to edit, and open nothing.")
    ] = False,
) -> None:
    """Open a Chrome of its own in which to sign in to a world model's site."""
    from worldgauge.core.files import read_text
    from worldgauge.worlds.browser.chrome import default_user_data, open_chrome
    from worldgauge.worlds.browser.profile import load_profile, profile_path

    profile = load_profile(site)
    if print_profile:
        print(read_text(profile_path(site)), end="")
        return
    folder = user_data or default_user_data(profile.name)
    process = open_chrome(url or profile.url, port or profile.port, folder, chrome, flag or ())
    world = site if site == profile.name else f"browser/{site}"
    changed = [f" -w {name}={value}" for name, value in (("port", port), ("url", url)) if value]
    print(f"Chrome is open as process {process.pid}, and keeps its sign-in in {folder}.")
    print(f"Sign in to {profile.title}, leave the window open, and run:")
    print(f"  worldgauge generate BENCHMARK --world {world}{''.join(changed)} --data DIR --out DIR")
