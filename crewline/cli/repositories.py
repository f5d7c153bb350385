"""`crewline repo`."""

from typing import Annotated

import typer

from crewline.cli import deliveries
from crewline.cli.access import as_administrator
from crewline.cli.connection import Connection
from crewline.cli.options import AsJson, DataDir, Organization, command_group, organization_id
from crewline.cli.output import show
from crewline.client.api import Json
from crewline.core.errors import invalid, not_found
from crewline.core.kinds import Forge

app = command_group("Link repositories on GitHub, Gitea and Forgejo.")

Repository = Annotated[str, typer.Argument(metavar="OWNER/NAME", help="Such as acme/shop.")]

_FIELDS = "id organizationId forge repository baseUrl mirrorAsks"


@app.command()
def link(
    repository: Repository,
    forge: Annotated[
        Forge | None,
        typer.Option(case_sensitive=False, help="Forgejo counts as gitea. Needed with --url."),
    ] = None,
    url: Annotated[str | None, typer.Option(help="The home page of a self-hosted forge.")] = None,
    mirror_asks: Annotated[
        bool,
        typer.Option(
            "--mirror-asks",
            help="Publish asks with a ref in it as comments, even from private channels.",
        ),
    ] = False,
    organization: Organization = None,
    data_dir: DataDir = None,
    as_json: AsJson = False,
) -> None:
    """Link a repository, or replace its token. The token is asked for, or read from a pipe."""
    if url and not forge:
        raise invalid("Say what runs at --url: --forge gitea or --forge github.")
    server = as_administrator(data_dir)
    linked = server.call(
        f"""mutation($input: LinkRepositoryInput!) {{
          linkRepository(input: $input) {{ {_FIELDS} }}
        }}""",
        input={
            "organizationId": organization_id(server, organization),
            "forge": forge or Forge.GITHUB,
            "repository": repository,
            "baseUrl": url,
            "mirrorAsks": mirror_asks,
            "token": deliveries.read_secret("Access token"),
        },
    )["linkRepository"]
    mirroring = "are published there" if mirror_asks else "are not mirrored"
    show(
        linked,
        as_json,
        f"Linked {linked['repository']} at {linked['baseUrl']}. Asks about it {mirroring}.\n"
        "`crewline repo list` shows whether the forge takes the token.",
    )


@app.command()
def unlink(
    repository: Repository,
    organization: Organization = None,
    data_dir: DataDir = None,
    as_json: AsJson = False,
) -> None:
    """Forget a repository and its token. Comments on the forge stay."""
    server = as_administrator(data_dir)
    linked = _find(server, repository, organization)
    server.call("mutation($id: ID!) { unlinkRepository(id: $id) }", id=linked["id"])
    show(linked, as_json, f"Unlinked {linked['repository']}.")


@app.command("list")
def list_all(
    organization: Organization = None, data_dir: DataDir = None, as_json: AsJson = False
) -> None:
    """Show the linked repositories, and what has failed."""
    links = _links(as_administrator(data_dir), organization, deliveries.STATUS)
    rows = [
        [one["repository"], one["baseUrl"], "mirrors asks" if one["mirrorAsks"] else "refs only"]
        for one in links
    ]
    text = deliveries.listed(rows, [one["status"] for one in links])
    show(links, as_json, text or "No repository is linked.")


@app.command()
def retry(
    repository: Repository,
    organization: Organization = None,
    data_dir: DataDir = None,
    as_json: AsJson = False,
) -> None:
    """Try again what has failed, and read its refs now."""
    server = as_administrator(data_dir)
    deliveries.retry(server, _find(server, repository, organization), as_json)


def _links(server: Connection, organization: str | None, more: str = "") -> list[Json]:
    document = (
        f"query($id: ID) {{ linkedRepositories(organizationId: $id) {{ {_FIELDS} {more} }} }}"
    )
    return list(
        server.call(document, id=organization_id(server, organization))["linkedRepositories"]
    )


def _find(server: Connection, repository: str, organization: str | None) -> Json:
    from crewline.core.forges import clean_repository

    wanted = clean_repository(repository)
    found = [one for one in _links(server, organization) if one["repository"] == wanted]
    if not found:
        raise not_found(f"The linked repository {wanted}")
    if len(found) > 1:
        raise invalid(f"{wanted} is linked in several organizations. Name one with --organization.")
    return found[0]
