"""Runs in the peers' own environment: `peers.py NAME SECONDS` prints decisions a second."""

import logging
import multiprocessing
import random
import sys
import time


def per_second(play, seconds):
    decisions, start = 0, time.perf_counter()
    while time.perf_counter() - start < seconds:
        decisions += play()
    return decisions / (time.perf_counter() - start)


def rps(agents, seconds):
    import kaggle_environments

    env = kaggle_environments.make("rps")

    def episode():
        steps = env.run(agents)
        assert [agent.status for agent in steps[-1]] == ["DONE", "DONE"]
        return 2 * (len(steps) - 1)

    return per_second(episode, seconds)


def in_process(seconds):
    return rps([lambda observation, configuration: random.randrange(3)] * 2, seconds)


def serve_agent(ports):
    import flask
    from werkzeug.serving import make_server

    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    app = flask.Flask("agent")

    @app.post("/")
    def act():
        flask.request.get_json(force=True)
        return {"action": random.randrange(3)}

    server = make_server("127.0.0.1", 0, app)
    ports.put(server.port)
    server.serve_forever()


def over_http(seconds):
    ports = multiprocessing.Queue()
    for _ in range(2):
        multiprocessing.Process(target=serve_agent, args=[ports], daemon=True).start()
    return rps([f"http://127.0.0.1:{ports.get()}" for _ in range(2)], seconds)


def open_spiel(seconds):
    import pyspiel
    from open_spiel.python.games import iterated_prisoners_dilemma  # noqa: F401

    game = pyspiel.load_game("python_iterated_prisoners_dilemma")

    def playout():
        state, decisions = game.new_initial_state(), 0
        while not state.is_terminal():
            if state.is_chance_node():
                outcomes, chances = zip(*state.chance_outcomes(), strict=True)
                state.apply_action(random.choices(outcomes, chances)[0])
            else:
                state.apply_actions([random.choice(state.legal_actions(p)) for p in range(2)])
                decisions += 2
        return decisions

    return per_second(playout, seconds)


if __name__ == "__main__":
    measure = {"in-process": in_process, "http": over_http, "open-spiel": open_spiel}[sys.argv[1]]
    print(measure(float(sys.argv[2])))
