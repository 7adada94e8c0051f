"""The errors that a user can act on. The command line prints them without a traceback."""


class RepriseError(Exception):
    """Bad input or a refused step. The message names the cause and, where it can, the cure."""


class FirewallError(RepriseError):
    """Evidence does not hold: a leak, a broken contract or a hash that does not match."""
