"""`tipoff peer`. Only `sync` and `serve` use the network; the rest work on the home folder alone."""

import gc
import json
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tipoff.commands._files import FOLDER
from tipoff_broker.errors import InputError
from tipoff_broker.terminal import printable

if TYPE_CHECKING:
    from tipoff_peer.personal.home import Home

_JSON = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
_NOTE = click.option("--note", default="", help="Those who get it from you see it, and do not pass it on.")
_LIMIT = click.option(
    "--limit", type=click.IntRange(1, 10**9), help="How many to show.  [default: 20; all with --json]"
)
_SHOWN = 20


class _Peer(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        import sqlite3

        try:
            return super().invoke(ctx)
        except sqlite3.DatabaseError as error:
            raise InputError(f"cannot use the peer in {ctx.params['home']}: {error}") from None
        except UnicodeEncodeError:
            raise InputError("an argument is not valid text in this terminal's encoding") from None


@click.group(cls=_Peer)
@click.option(
    "--home",
    type=FOLDER,
    default=Path(click.get_app_dir("tipoff"), "peer"),
    envvar="TIPOFF_HOME",
    show_default=True,
    show_envvar=True,
    help="The folder for your key, friends and verdicts.",
)
@click.pass_context
def command(context: click.Context, home: Path) -> None:
    """Share links with friends, with no central profile."""
    context.obj = home
    gc.set_threshold(50_000)  # By default the collector keeps rescanning a long export as it grows.


def _home() -> "Home":
    from tipoff_peer.personal.home import Home

    context = click.get_current_context()
    return context.with_resource(closing(Home(context.obj)))


def _say(*lines: str) -> None:
    click.echo("\n".join(map(printable, lines)))


def _show(result: dict[str, Any], as_json: bool, lines: Iterable[str]) -> None:
    if as_json:
        click.echo(json.dumps(result))
    else:
        _say(*lines)


@command.command()
@click.argument("name")
@click.option("--broker", required=True, metavar="URL", help="mqtt[s]://[USER:PASSWORD@]HOST[:PORT]")
@click.pass_obj
def init(folder: Path, name: str, broker: str) -> None:
    """Create your identity."""
    from tipoff_broker.address import Address
    from tipoff_peer.personal.home import Home
    from tipoff_peer.personal.keys import new_identity

    Home.create(folder, broker=Address.parse(broker).secret_url, **new_identity(name)).close()
    _say(f"Created {name} in {folder}. Give friends the line that `tipoff peer card` prints, and add theirs.")


@command.command("set-broker")
@click.argument("url")
def set_broker(url: str) -> None:
    """Move to another broker, or give a new password."""
    from tipoff_broker.address import Address

    _home().run("UPDATE settings SET value = ? WHERE name = 'broker'", Address.parse(url).secret_url)
    _say(f"Your broker is now {Address.parse(url)}. Your friends must use it too.")


@command.command()
def card() -> None:
    """Print your contact card. It holds no secret."""
    _say(_home().setting("card"))


@command.command()
@click.argument("card")
@click.option("--as", "name", help="What to call them, if not the name on the card.")
def add(card: str, name: str | None) -> None:
    """Add a friend by their card. They must add yours too."""
    from tipoff_peer.personal import people

    _say(f"Added {people.add(_home(), card, name)}.")


@command.command()
@click.argument("name")
def remove(name: str) -> None:
    """Stop sending to someone and hearing from them, on lists too."""
    from tipoff_peer.personal import parting

    parting.remove(_home(), name)
    _say(f"Removed {name}.")


@command.command()
@click.argument("first")
@click.argument("second")
def introduce(first: str, second: str) -> None:
    """Suggest two of your friends to each other."""
    from tipoff_peer.personal import people

    people.introduce(_home(), first, second)
    _say(f"{first} and {second} get each other's card at your next sync.")


@command.command()
@click.argument("name")
def accept(name: str) -> None:
    """Become friends with someone who was introduced to you."""
    from tipoff_peer.personal import people

    people.answer(_home(), name, accept=True)
    _say(f"Accepted {name}. Tips pass once they have accepted too.")


@command.command()
@click.argument("name")
def decline(name: str) -> None:
    """Turn down an introduction. Nobody is told."""
    from tipoff_peer.personal import people

    people.answer(_home(), name, accept=False)
    _say(f"Declined {name}.")


@command.command()
@_JSON
def status(as_json: bool) -> None:
    """Show your friends, lists and feeds, and what is pending."""
    from tipoff_peer.personal.console import overview_lines
    from tipoff_peer.personal.overview import overview

    result = overview(_home())
    _show(result, as_json, overview_lines(result))


@command.command()
@click.argument("url")
@click.option(
    "--title", default="", help="The link is never fetched, so without one it shows as its address."
)
@_NOTE
@click.option("--tag", "tags", multiple=True, help="May be repeated, or hold several with commas between.")
@click.option("--list", "list_name", metavar="NAME", help="Post to this list, and not to your friends.")
def share(url: str, title: str, note: str, tags: tuple[str, ...], list_name: str | None) -> None:
    """Share a link, a DOI or an arXiv id. It goes out at the next sync."""
    from tipoff_peer.personal import items, links, lists

    home = _home()
    on_list = None if list_name is None else lists.joined(home, list_name)
    _say(items.share(home, links.checked_link(url, title, note, ",".join(tags).split(",")), on_list))


@command.command()
@_LIMIT
@_JSON
def inbox(limit: int | None, as_json: bool) -> None:
    """Show the unread items, best first."""
    from tipoff_peer.personal.console import inbox_lines
    from tipoff_peer.personal.inbox import inbox

    result = inbox(_home(), limit or (None if as_json else _SHOWN))
    _show(result, as_json, inbox_lines(result))


@command.command()
@click.argument("item", metavar="ID")
@_NOTE
def like(item: str, note: str) -> None:
    """Like an item, which passes it on to your other friends."""
    from tipoff_peer.personal import items

    _say(items.judge(_home(), item, liked=True, note=note))


@command.command()
@click.argument("item", metavar="ID")
def skip(item: str) -> None:
    """Skip an item. Nobody is told. It takes back a like that has not gone out yet."""
    from tipoff_peer.personal import items

    _say(items.judge(_home(), item, liked=False))


@command.command()
@click.argument("words", nargs=-1)
@_LIMIT
@_JSON
@click.option("--bookmarks", is_flag=True, help="Print them all as a file that browsers import.")
def likes(words: tuple[str, ...], limit: int | None, as_json: bool, bookmarks: bool) -> None:
    """Show, search or export what you liked and shared."""
    from tipoff_peer.personal import console, likes

    if as_json and bookmarks:
        raise click.UsageError("give --json or --bookmarks, not both")
    if as_json or bookmarks:
        found = likes.likes(_home(), " ".join(words), limit)
        click.echo((likes.as_json if as_json else likes.as_bookmarks)(found).encode())
    else:
        limit = limit or _SHOWN
        _say(*console.likes_lines(likes.likes(_home(), " ".join(words), limit + 1), limit))


@command.command()
@click.option(
    "--feeds", "all_feeds", is_flag=True, help="Also fetch the feeds that were fetched within the hour."
)
@_JSON
def sync(all_feeds: bool, as_json: bool) -> None:
    """Exchange what is pending, sample the feeds, and exit."""
    import asyncio

    from tipoff_peer.personal.console import sync_lines
    from tipoff_peer.personal.exchange import sync

    result = asyncio.run(sync(_home(), all_feeds=all_feeds))
    _show(result, as_json, sync_lines(result))


@command.command()
@click.option(
    "--port", type=click.IntRange(0, 65535), default=0, help="On loopback.  [default: any free one]"
)
@click.pass_obj
def serve(folder: Path, port: int) -> None:
    """Stay connected, and serve the page."""
    import asyncio

    from tipoff_peer.personal.server import serve

    def on_url(url: str) -> None:
        _say(f"Your page is at {url}")

    asyncio.run(serve(folder, port, on_url, lambda line: click.echo(printable(line), err=True)))


@command.group()
def feed() -> None:
    """Add and remove RSS and Atom feeds."""


@feed.command("add")
@click.argument("url")
def add_feed(url: str) -> None:
    """Mix a few of this feed's entries into the inbox."""
    from tipoff_peer.personal import feeds

    feeds.add(_home(), url)
    _say("Added. It is fetched at the next sync.")


@feed.command("remove")
@click.argument("url")
def remove_feed(url: str) -> None:
    """Forget a feed and its unread entries."""
    from tipoff_peer.personal import feeds

    feeds.remove(_home(), url)
    _say("Removed.")


@command.group("list")
def mailing_list() -> None:
    """Mailing lists: every member hears what any member posts."""


def _list_command(name: str, summary: str, *arguments: str) -> None:
    """Each is the function of that name in `lists`."""

    def run(**values: str) -> None:
        from tipoff_peer.personal import lists

        getattr(lists, name)(_home(), *(values[argument] for argument in arguments))
        _say("Done.")

    params: list[click.Parameter] = [click.Argument([argument]) for argument in arguments]
    mailing_list.add_command(click.Command(name, callback=run, params=params, help=summary))


_list_command("create", "Start a list. You are its owner.", "list")
_list_command("invite", "Put a friend on a list of yours.", "list", "friend")
_list_command("drop", "Take a member off a list of yours.", "list", "member")
_list_command("join", "Accept an invitation.", "list")
_list_command("leave", "Leave a list, decline an invitation, or close your own list.", "list")
