"""`crewline repo`."""

from typing import Annotated

import typer

from crewline.cli.connection import CommandClient
from crewline.cli.credentials import as_administrator
from crewline.cli.integrations import deliveries, operations
from crewline.cli.options import AsJson, DataDir, Organization, command_group
from crewline.cli.output import show
from crewline.client.enums import FORGE
from crewline.client.types import LinkRepositoryInput
from crewline.core.errors import invalid, not_found
from crewline.core.kinds import Forge

app = command_group("Link repositories on GitHub, Gitea and Forgejo.")

Repository = Annotated[str, typer.Argument(metavar="OWNER/NAME", help="Such as acme/shop.")]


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
    client = as_administrator(data_dir)
    fields: LinkRepositoryInput = {
        "organizationId": client.accounts.organization_id(organization),
        "forge": FORGE.parse(forge or Forge.GITHUB),
        "repository": repository,
        "baseUrl": url,
        "mirrorAsks": mirror_asks,
        "token": deliveries.read_secret("Access token"),
    }
    linked = client.execute(operations.link_repository(input=fields))["linkRepository"]
    mirroring = "are published there" if mirror_asks else "are not mirrored"
    show(
        linked,
        as_json,
        f"Linked {linked['repository']} at {linked['baseUrl']}. Asks about it {mirroring}.\n"
        "`crewline repo list` shows whether the forge takes the token, and what it lacks.",
    )


@app.command()
def unlink(
    repository: Repository,
    organization: Organization = None,
    data_dir: DataDir = None,
    as_json: AsJson = False,
) -> None:
    """Forget a repository and its token. Comments on the forge stay."""
    client = as_administrator(data_dir)
    linked = _find(client, repository, organization)
    client.execute(operations.unlink_repository(id=linked["id"]))
    show(linked, as_json, f"Unlinked {linked['repository']}.")


@app.command("list")
def list_all(
    organization: Organization = None, data_dir: DataDir = None, as_json: AsJson = False
) -> None:
    """Show the linked repositories, and what has failed."""
    client = as_administrator(data_dir)
    within = client.accounts.organization_id(organization)
    links = client.execute(operations.repositories(organization=within, with_status=True))[
        "linkedRepositories"
    ]
    rows = [
        [one["repository"], one["baseUrl"], "mirrors asks" if one["mirrorAsks"] else "refs only"]
        for one in links
    ]
    text = deliveries.listed(rows, [one["status"] for one in links])
    text = "\n\n".join([text, *(warning for one in links for warning in one["warnings"])])
    show(links, as_json, text or "No repository is linked.")


@app.command()
def retry(
    repository: Repository,
    organization: Organization = None,
    data_dir: DataDir = None,
    as_json: AsJson = False,
) -> None:
    """Try again what has failed, and read its refs now."""
    client = as_administrator(data_dir)
    deliveries.retry(client, _find(client, repository, organization)["id"], as_json)


def _find(
    client: CommandClient, repository: str, organization: str | None
) -> operations.Repository:
    from crewline.core.forges import clean_repository

    wanted = clean_repository(repository)
    request = operations.repositories(organization=client.accounts.organization_id(organization))
    links = client.execute(request)["linkedRepositories"]
    found = [one for one in links if one["repository"] == wanted]
    if not found:
        raise not_found(f"The linked repository {wanted}")
    if len(found) > 1:
        raise invalid(f"{wanted} is linked in several organizations. Name one with --organization.")
    return found[0]
