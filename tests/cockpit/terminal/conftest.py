from tests.unit.tmux.rig import outer, rig

__all__ = ["outer", "rig"]
