"""The public home of `export_script`."""

from iris.lessons.export.playwright_script import export_script as export_script
