"""GraphiQL's page, and its files, which `crewline graphiql` puts in the data folder."""

from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path, PurePosixPath

from starlette.requests import Request
from starlette.responses import FileResponse, PlainTextResponse, Response
from starlette.routing import Route

FOLDER = "graphiql"  # in the data folder, and in the address


@dataclass(frozen=True)
class Asset:
    package: str
    version: str
    path: str  # in the package
    integrity: str  # checked when it is installed, and again by the browser

    @property
    def name(self) -> str:
        return f"{self.package}-{self.version}{PurePosixPath(self.path).suffix}"

    @property
    def tag(self) -> str:
        address = f'"{FOLDER}/{self.name}" integrity="{self.integrity}"'
        if self.name.endswith(".css"):
            return f'<link rel="stylesheet" href={address}>'
        return f"<script src={address}></script>"


# In the order that they load.
ASSETS = (
    Asset(
        "graphiql",
        "3.8.3",
        "graphiql.min.css",
        "sha384-Mq3vbRBY71jfjQAt/DcjxUIYY33ksal4cgdRt9U/hNPvHBCaT2JfJ/PTRiPKf0aM",
    ),
    Asset(
        "react",
        "18.2.0",
        "umd/react.production.min.js",
        "sha384-tMH8h3BGESGckSAVGZ82T9n90ztNXxvdwvdM6UoR56cYcf+0iGXBliJ29D+wZ/x8",
    ),
    Asset(
        "react-dom",
        "18.2.0",
        "umd/react-dom.production.min.js",
        "sha384-bm7MnzvK++ykSwVJ2tynSE5TRdN+xL418osEVF2DE/L/gfWHj91J2Sphe582B1Bh",
    ),
    Asset(
        "graphiql",
        "3.8.3",
        "graphiql.min.js",
        "sha384-HbRVEFG0JGJZeAHCJ9Xm2+tpknBQ7QZmNlO/DgZtkZ0aJSypT96YYGRNod99l9Ie",
    ),
)


def page() -> str:
    template = files(__package__).joinpath("graphiql.html").read_text("utf-8")
    return template.replace("<!-- assets -->", "\n".join(asset.tag for asset in ASSETS))


def assets_route(data_dir: Path) -> Route:
    """Only the listed names are served: the data folder holds secrets."""
    paths = {asset.name: data_dir / FOLDER / asset.name for asset in ASSETS}

    def asset(request: Request) -> Response:
        path = paths.get(request.path_params["name"])
        if path and path.is_file():
            return FileResponse(path, headers={"Cache-Control": "max-age=86400"})
        return PlainTextResponse("Not Found", 404, {"Cache-Control": "no-store"})

    return Route(f"/{FOLDER}/{{name}}", asset)
