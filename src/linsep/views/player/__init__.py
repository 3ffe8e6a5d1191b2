"""The player that the report and the playground share. Python works out every number; the page draws them."""

from linsep.views.player.page import render, to_json
from linsep.views.player.replay import replay
from linsep.views.player.scene import Scene

__all__ = ["Scene", "render", "replay", "to_json"]
