"""The public home of `import_recording`."""

from iris.lessons.importers.chrome_recorder import import_recording as import_recording
