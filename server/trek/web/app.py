"""The viewer's addresses, and how a page or a failure becomes an answer."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from hashlib import sha256
from pathlib import Path

from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from trek.errors import InputError, TrekError
from trek.inputs.text import printable
from trek.web.assets import GAME_FOLDERS, STATIC
from trek.web.handlers import Notice, Site
from trek.web.pages import templates
from trek.web.security import SecurityMiddleware


def create_app(db_path: Path, loopback: bool = True) -> ASGIApp:
    """With `loopback`, it answers only requests that name this machine as their host."""
    site = Site(db_path)

    @asynccontextmanager
    async def lifespan(app: Starlette) -> AsyncIterator[None]:
        templates()
        with site.updater.running():
            yield

    def explain(request: Request, error: Exception) -> Response:
        notice = _as_notice(error)
        # Onlookers need not learn where the file is.
        text = printable(notice.text.replace(f"{db_path}:", f"{db_path.name}:"))
        page = site.pages.notice(notice.title, text, notice.hints)
        return _page(request, page, notice.status)

    def route(path: str, answer: Callable[[Request], str | Response]) -> Route:
        def endpoint(request: Request) -> Response:
            answered = answer(request)
            return _page(request, answered) if isinstance(answered, str) else answered

        return Route(path, endpoint)

    drawings = StaticFiles()
    drawings.all_directories += GAME_FOLDERS
    routes = [
        route("/", site.home),
        route("/tournaments", site.tournaments),
        route("/tournament", site.standings),
        route("/ladder", site.standings),
        route("/ratings", site.standings),
        route("/bot", site.bot),
        route("/games", site.games),
        route("/game/{id}", site.game),
        route("/game/{id}/frames", site.frames),
        route("/game/{id}/log", site.download),
        route("/watch", site.watch),
        Mount("/static/games", drawings),
        Mount("/static", StaticFiles(directory=STATIC)),
    ]
    app = Starlette(
        routes=routes,
        middleware=[Middleware(GZipMiddleware, compresslevel=3)],
        exception_handlers=dict.fromkeys([Notice, TrekError, 404, Exception], explain),
        lifespan=lifespan,
    )
    return SecurityMiddleware(app, loopback)


def _as_notice(error: Exception) -> Notice:
    if isinstance(error, Notice):
        return error
    if isinstance(error, InputError):
        return Notice(404, "Not found", str(error))
    if getattr(error, "status_code", None) == 404:
        return Notice(404, "Not found", "There is no page at this address.")
    text = str(error) if isinstance(error, TrekError) else "The database may be damaged."
    return Notice(500, "This page cannot be shown", text, "trekctl verify --all")


def _page(request: Request, html: str, status: int = 200) -> Response:
    """Open pages ask again every so often, and get no body if nothing has changed."""
    headers = {"etag": f'"{sha256(html.encode()).hexdigest()[:32]}"'}
    if status == 200 and request.headers.get("if-none-match") == headers["etag"]:
        return Response(status_code=304, headers=headers)
    return HTMLResponse(html, status, headers)
