"""What each kind of step does. `iris.lessons.steps` names each handler, and `run_step` is their only caller."""
