//! What the resolver is told about Python.

use runcode_source::outline::grammar::{
    Dialect, Grammar, KINDS, Kinds, SCOPING, Scoping, State, WORDS, Words, call_by_name, plain,
};

static DIALECT: Dialect =
    Dialect::new(|| tree_sitter_python::LANGUAGE.into(), include_str!("query.scm"));

#[rustfmt::skip]
pub static GRAMMAR: Grammar = Grammar {
    mask: super::magics::mask,
    scoping: Scoping { declares_ahead: true, assignment_creates: true, heads_run_at_once: true,
        stars_override: true, ..SCOPING },
    kinds: Kinds { closed: "function_definition class_definition", is_indented: true, ..KINDS },
    words: Words {
        builtins: "ArithmeticError AssertionError AttributeError BaseException DeprecationWarning \
            EOFError Ellipsis Exception FileNotFoundError ImportError IndexError KeyError \
            KeyboardInterrupt LookupError ModuleNotFoundError NameError NotImplemented \
            NotImplementedError OSError OverflowError RecursionError RuntimeError RuntimeWarning \
            StopIteration SyntaxError SystemExit TypeError UnicodeDecodeError UnicodeError \
            UserWarning ValueError Warning ZeroDivisionError abs all any ascii bin bool \
            breakpoint bytearray bytes callable chr classmethod compile complex copyright \
            credits delattr dict dir divmod enumerate eval exec exit filter float format \
            frozenset getattr globals hasattr hash help hex id input int isinstance issubclass \
            iter len license list locals map max memoryview min next object oct open ord pow \
            print property quit range repr reversed round set setattr slice sorted staticmethod \
            str sum super tuple type vars zip",
        defining: "def class lambda",
        constructors: "ChainMap Counter Decimal Enum Fraction IntEnum Lock MappingProxyType NamedTuple \
            NewType OrderedDict ParamSpec Path PurePath RLock SimpleNamespace Struct Template \
            TypeVar TypedDict attrgetter bool bytearray bytes chr classmethod complex date \
            datetime defaultdict deque dict float frozenset getLogger int itemgetter list \
            methodcaller namedtuple object ord partial property range set staticmethod str \
            timedelta tuple type .ChainMap .Counter .Decimal .Enum .Fraction .IntEnum .Lock \
            .MappingProxyType .NamedTuple .NewType .OrderedDict .ParamSpec .Path .PurePath \
            .RLock .SimpleNamespace .Struct .Template .TypeVar .TypedDict .attrgetter \
            .defaultdict .deque .fromkeys .getLogger .itemgetter .maketrans .namedtuple .partial \
            .timedelta .format .lower .split .splitlines .strip .upper datetime.date \
            datetime.datetime math.log math.sqrt np.array numpy.array path.abspath path.dirname \
            path.join re.compile re.escape textwrap.dedent",
        reading: "abs all any ascii bin bool bytes callable chr copy count debug decode deepcopy \
            describe display divmod dumps encode endswith error exists find findall float format \
            frozenset fullmatch group groups hasattr hash head hex id index info int isalpha \
            isdigit isinstance isoformat issubclass issubset join len lower lstrip match max \
            mean min most_common ord pformat pprint print range replace repr round rsplit rstrip \
            search split splitlines sqrt startswith str strftime strip sub sum tail title type \
            upper warning",
        lending: "dict enumerate get getattr items keys list reversed set sorted tuple values zip",
        changing: "add append appendleft clear difference_update discard extend extendleft fill insert \
            intersection_update move_to_end pop popitem popleft put remove reverse rotate \
            setdefault sort subtract update write",
        changing_functions: "delattr heapify heappop heappush heappushpop heapreplace insort insort_left \
            insort_right next setattr shuffle",
        iterators: "BytesIO DictReader StringIO accumulate chain combinations cycle enumerate filter \
            finditer glob groupby islice iter iterdir map open permutations product reader \
            repeat reversed starmap tee zip",
        acting: "connect input open print run sleep system urlopen",
        globals: "globals vars",
        unnamed: "__main__",
        ..WORDS
    },
    states: &[
        State {
            set_by: "seed manual_seed",
            used_by: "choice choices expovariate gauss getrandbits normal normalvariate permutation rand \
            randint randn random randrange sample shuffle uniform",
            advances: true,
        },
        State { set_by: "getcontext setcontext", used_by: "Decimal", advances: false },
        State { set_by: "putenv load_dotenv", used_by: "environ getenv", advances: false },
        State { set_by: "chdir", used_by: "", advances: false },
    ],
    receiver: |function| {
        let is_bound = !function.owners.is_empty() && !function.is("staticmethod") && !function.is("classmethod");
        is_bound.then(|| format!("{}()", function.owners.join(".")))
    },
    call: |function, receiver, arguments| {
        let call = call_by_name(function, receiver, arguments);
        if function.is("property") || function.is("cached_property") {
            call.trim_end_matches("()").to_owned()
        } else if function.is("async") {
            format!("await {call}")
        } else {
            call
        }
    },
    ..plain(|_| &DIALECT)
};
