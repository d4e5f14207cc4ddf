"""Each platform's parts for running another program. The files in posix/ say what they do."""

import sys

if sys.platform == "win32":
    from trek.process.windows.helpers import helper_options, share_socket, shared_socket
    from trek.process.windows.pipes import PipeFrom, PipeTo
    from trek.process.windows.supervised import SupervisedProcess
    from trek.process.windows.terminal import prompt_listener, terminal_lent
else:
    from trek.process.posix.helpers import helper_options, share_socket, shared_socket
    from trek.process.posix.pipes import PipeFrom, PipeTo
    from trek.process.posix.supervised import SupervisedProcess
    from trek.process.posix.terminal import prompt_listener, terminal_lent

__all__ = [
    "PipeFrom",
    "PipeTo",
    "SupervisedProcess",
    "helper_options",
    "prompt_listener",
    "share_socket",
    "shared_socket",
    "terminal_lent",
]
