/**
 * The Python program that calls a script's `run`. It exchanges JSON lines with `host.ts` on file descriptor 3. It is
 * text in a module, so that it is wherever the compiled code is.
 */
export const RUNNER = String.raw`
import atexit, datetime, decimal, gc, inspect, io, json, logging, math, numbers, os, pathlib, re, threading, traceback, types
from collections.abc import Mapping

MAX_SAFE_INTEGER = 2**53 - 1
MAX_CAUSES = 4
OWN_PID = os.getpid()

os.set_inheritable(3, False)
replies, requests = open(3, "rb", closefd=False), open(3, "wb", closefd=False)
lock = threading.RLock()
start = json.loads(replies.readline())
path = start["path"]


def send(message):
    with lock:
        requests.write(json.dumps(message).encode() + b"\n")
        requests.flush()


def ask(message):
    with lock:
        send(message)
        return json.loads(replies.readline())


def fail(cause, problem):
    """Never returns: Landfall kills this process, together with its children."""
    send({"type": "failed", "problem": problem[: start["maxCharacters"]], "cause": cause})
    threading.Event().wait()


class Handler(logging.Handler):
    def emit(self, record):
        try:
            text = self.format(record)[: start["maxCharacters"]]
            level = ("debug", "debug", "info", "warn", "error")[min(record.levelno // 10, 4)]
            if os.getpid() == OWN_PID:
                send({"type": "log", "level": level, "text": text})
            elif level != "debug":  # A forked worker cannot share the channel.
                (sys.stdout if level == "info" else sys.stderr).write(text + "\n")
        except Exception:
            self.handleError(record)


def secret(name):
    if os.getpid() != OWN_PID:
        raise RuntimeError("task.secret works only in the script's own process, so pass the value to its workers")
    reply = ask({"type": "secret", "id": 0, "name": name if isinstance(name, str) else ""})
    if "value" not in reply:
        raise LookupError(reply["error"])
    return reply["value"]


def describe_error(error, depth=0):
    text = ": ".join(filter(None, [type(error).__name__, str(error)]))
    if isinstance(error, ModuleNotFoundError):
        text += f" (the interpreter is {sys.executable})"
    cause = error.__cause__ or next(iter(getattr(error, "exceptions", None) or []), None)
    return f"{text}: {describe_error(cause, depth + 1)}" if cause and depth < MAX_CAUSES else text


def fail_with(error, verb="failed"):
    logger.debug("".join(traceback.format_exception(type(error), error, error.__traceback__)))
    lines = [line for frame, line in traceback.walk_tb(error.__traceback__) if frame.f_code.co_filename == path]
    place = f" at line {lines[-1]}" if lines else ""
    if not isinstance(error, SystemExit):
        unloaded = "script_invalid" if isinstance(error, SyntaxError) else "script_not_loaded"
        fail("script_threw" if verb == "failed" else unloaded, f"{verb}{place}: {describe_error(error)}")
    code = error.code or 0
    status, reason = (code, "") if isinstance(code, int) else (1, f": {code}")
    fail(f"script_exited {status % 256}", f"exited with status {status}{place} before it had finished{reason}")


def offset_value(offset):
    kind, value = (offset["type"], offset["value"]) if offset else (None, None)
    if kind == "date":
        parser = datetime.datetime if "T" in value else datetime.date
        return parser.fromisoformat(value.replace("Z", "+00:00"))
    if kind == "number" and isinstance(value, str):
        return decimal.Decimal(value) if "." in value else int(value)
    return value


def describe_value(value):
    """A ReturnedValue of result.ts. It has no text other than an offset's, because that may be confidential."""
    def storable(kind, offset_type, stored):
        return {"kind": kind, "offset": {"type": offset_type, "value": stored}}

    if value is None or isinstance(value, bool):
        return {"kind": str(value)}
    if isinstance(value, str):
        return storable("text", "text", value)
    if isinstance(value, datetime.date):
        # NaT of pandas is a datetime, and its Timestamp writes nanoseconds, which a datetime cannot read.
        base = datetime.datetime if isinstance(value, datetime.datetime) else datetime.date
        return storable("a date", "date", base.isoformat(value)) if value == value else {"kind": "an invalid date"}
    if not isinstance(value, (numbers.Real, decimal.Decimal)):
        return {"kind": f"a value of type {type(value).__name__}"}
    if not isinstance(value, numbers.Integral) and not math.isfinite(value):
        return {"kind": str(value)}
    if isinstance(value, decimal.Decimal) and value != int(value):
        return storable(str(value), "number", format(value, "f"))
    if isinstance(value, (numbers.Integral, decimal.Decimal)):
        whole = int(value)
        return storable(str(whole), "number", whole if abs(whole) <= MAX_SAFE_INTEGER else str(whole))
    return storable(str(value), "number", float(value))


def describe_result(result):
    if not isinstance(result, Mapping):
        return {"kind": describe_value(result)["kind"]}
    return {"fields": {str(key): describe_value(value) for key, value in result.items() if value is not None}}


def make_task():
    fields = {re.sub("[A-Z]", r"_\g<0>", key).lower(): value for key, value in start["step"]["input"].items()}
    task = types.SimpleNamespace(**fields, input_params=start["params"], logger=logger, secret=secret)
    for name, convert in [("run_date", datetime.date.fromisoformat), ("input_path", pathlib.Path), ("output_dir", pathlib.Path)]:
        if name in fields:
            setattr(task, name, convert(fields[name]))
    if start["step"]["kind"] == "ingestion":
        task.offset = None if task.backfill else offset_value(fields.get("offset"))
    return task


def load():
    sys.argv[:] = [path]
    sys.path[:0] = [os.path.dirname(path), os.getcwd()]
    # Dataclasses, pickle and multiprocessing find a module by its name.
    stem = pathlib.Path(path).stem
    module = types.ModuleType("landfall_script" if stem in sys.modules or "." in stem else stem)
    module.__file__ = path
    sys.modules[module.__name__] = module
    exec(compile(pathlib.Path(path).read_bytes(), path, "exec"), vars(module))
    return module


def call(run):
    for arguments in ([make_task()], []):
        try:
            inspect.signature(run).bind(*arguments)
            break
        except TypeError:
            pass
    else:
        fail("script_invalid", "has a run that cannot be called as run(task) or run()")
    result = run(*arguments)
    if inspect.iscoroutine(result):
        import asyncio
        result = asyncio.run(result)
    if inspect.isgenerator(result) or inspect.isasyncgen(result):
        fail("script_invalid", start["problems"]["generator"])
    return result


def finish():
    """Runs after the script's threads and exit handlers. Python's own exit can cut off a file that was left open."""
    if os.getpid() != OWN_PID:
        return
    threading.excepthook = lambda hook: None  # Only daemon threads are left.
    # One by one, a wrapper such as gzip is closed before its file. The garbage collector keeps no order.
    for name, value in reversed(list(vars(script).items())):
        if not callable(value) and not inspect.ismodule(value):
            delattr(script, name)
    value = None
    try:
        for file in gc.get_objects():
            if type(file) in (io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom):
                try:
                    file.flush()
                except ValueError:
                    pass  # It is closed.
    except OSError as error:
        fail_with(error)
    ask({"type": "returned", "returned": returned})


def on_thread_error(hook):
    if os.getpid() != OWN_PID:
        traceback.print_exception(hook.exc_type, hook.exc_value, hook.exc_traceback)
    elif hook.exc_type is not SystemExit:
        fail_with(hook.exc_value)


logging.basicConfig(level=logging.INFO, format="%(message)s", handlers=[Handler()])
logger = logging.getLogger("landfall_script")
logger.setLevel(logging.DEBUG)
logger.addHandler(Handler())
logger.propagate = False
threading.excepthook = on_thread_error
atexit.register(finish)

verb = "cannot be loaded"
try:
    script = load()
    verb = "failed"
    if not callable(getattr(script, "run", None)):
        fail("script_invalid", start["problems"]["notAFunction" if hasattr(script, "run") else "noRun"])
    returned = describe_result(call(script.run))
except BaseException as error:
    if os.getpid() != OWN_PID:
        raise
    fail_with(error, verb)

seconds = start["graceSeconds"]
late = f"still had a thread or a worker running {seconds} s after run returned"
deadline = threading.Timer(seconds, fail, ["script_stuck", late])
deadline.daemon = True
deadline.start()
`;
