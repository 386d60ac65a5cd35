# Starts the hook with the first Python that works. On Windows this runs in Git Bash, where `python3` and `python`
# may be the Microsoft Store's stubs, which fail without reading their input.
event=$(cat)
for python in python3 python "py -3"; do
  # The hook itself always exits 0, and prints nothing until it has decided.
  if reply=$(printf '%s' "$event" | $python "${0%start.sh}browser-sentinel.py" 2>/dev/null); then
    printf '%s' "$reply"
    exit 0
  fi
done
echo '{"systemMessage": "Warning: the Iris gate let this browser call through unchecked. It found no Python 3.9 or later as python3, python or py."}'
