"""Calls and terms for a loopback provider."""

import subprocess

from reprise.panel.collection.calls import Call
from reprise.panel.collection.endpoints import Endpoint
from reprise.panel.collection.terms import Terms

KEY = "sk-dummy-0123456789abcdef"
PRICE = {"input": 1000, "output": 5000}  # so that each of the server's replies costs $0.20


def endpoint(provider, api="chat", **settings):
    url = provider.url if api == "messages" else f"{provider.url}/v1"
    return Endpoint(**{"api": api, "model": "m", "base_url": url} | settings)


def calls(provider, count, **settings):
    target = endpoint(provider, **settings)
    return [Call(f"slot-{n:03}", "system", "maker", target, f"prompt {n}") for n in range(count)]


def terms(said=None, **changes):
    notify = print if said is None else said.append
    return Terms(**{"confirm": lambda: True, "notify": notify} | changes)


def git(*arguments):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"]
    subprocess.run(["git", *identity, *map(str, arguments)], check=True, capture_output=True)
