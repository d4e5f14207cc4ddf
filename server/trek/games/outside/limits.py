"""How large an outside game may be. A turn with all its events then fits gRPC's usual 4 MB."""

KILOBYTE = 1 << 10

MAX_SOURCE_BYTES = 1024 * KILOBYTE
MAX_SEATS = 10
MAX_STEPS = 10_000
# For the rules to play one step, or to do any other one thing.
MAX_SECONDS = 5

MAX_ACTION_BYTES = 16 * KILOBYTE
# For the actions that `legal` does not list, in one game. Each seat has an equal share.
MAX_UNLISTED_BYTES = 16 * 1024 * KILOBYTE
# For all the actions of one game, so that its log fits a message.
MAX_GAME_ACTIONS_BYTES = 24 * 1024 * KILOBYTE
# For one seat at one step.
MAX_LEGAL_ACTIONS = 10_000
MAX_LEGAL_BYTES = 256 * KILOBYTE

# As JSON.
MAX_OPTIONS_BYTES = 64 * KILOBYTE
MAX_VIEW_BYTES = 256 * KILOBYTE
MAX_GAME_EVENTS_BYTES = 2 * 1024 * KILOBYTE
MAX_GAME_EVENTS = 100_000
# For the public views of one game, which are all logged.
MAX_GAME_VIEWS_BYTES = 16 * 1024 * KILOBYTE


def size(count: int) -> str:
    megabyte = 1024 * KILOBYTE
    return f"{count // megabyte} MB" if count >= megabyte else f"{count // KILOBYTE} KB"
