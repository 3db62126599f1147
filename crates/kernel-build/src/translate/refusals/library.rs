//! What of the C and C++ libraries nvcc keeps from device code, and what to write instead.

/// The functions of `<cmath>` that a GPU has, for `float` and `double` alone.
const MATH_OF_ONE: &str = "acos acosh asin asinh atan atanh cbrt ceil cos cosh erf erfc exp exp2 expm1 fabs floor ilogb \
    isfinite isinf isnan lgamma llrint llround log log10 log1p log2 logb lrint lround nearbyint rint round signbit sin \
    sinh sqrt tan tanh tgamma trunc";
const OTHER_MATH: &str = "abs atan2 copysign fdim fma fmax fmin fmod frexp hypot labs ldexp llabs modf nan nextafter \
    pow remainder remquo scalbln scalbn";
const ALSO_ON_DEVICE: &str = "clock declval forward free malloc memcpy memset move printf";
/// Types that need no constructor, besides those that start with `is_` or end with `_t`.
const PLAIN_TYPES: &str = "array bool_constant byte false_type index_sequence index_sequence_for initializer_list \
    integer_sequence integral_constant make_index_sequence make_integer_sequence true_type";

/// Names, and the end of "Use ...".
type Cures = [(&'static str, &'static str)];

const RANDOM: &str = "`curand_uniform` from <curand_kernel.h>, or pass in numbers that the host drew";
const C_LIBRARY: &Cures = &[
    ("rand srand rand_r random srandom drand48 lrand48", RANDOM),
    ("fprintf puts putchar fputs fputc fflush perror", "`printf`"),
    ("exit abort", "`return`, or `assert` to stop the whole launch"),
    ("time gettimeofday clock_gettime sleep usleep", "events on the host to time a kernel"),
    ("calloc realloc", "a buffer that the host allocates"),
    ("fopen fclose fread fwrite fscanf fgets scanf getchar getenv", "a buffer, and leave input and output to the host"),
    ("cudaMemcpy cudaMemset", "`memcpy`, `memset` or a loop"),
    (
        "memcmp memmove memchr strlen strcmp strncmp strcpy strncpy strcat strchr strstr sprintf snprintf sscanf atoi \
         atof strtol strtod qsort bsearch isalpha isdigit isalnum isspace isupper islower toupper tolower",
        OWN_FUNCTION,
    ),
];

pub const OWN_FUNCTION: &str = "a `__device__` function of your own";
/// These are `constexpr`, so `--expt-relaxed-constexpr` allows them.
const CONSTEXPR: &Cures = &[
    ("min", "CUDA's own `min`, with no `std::`"),
    ("max", "CUDA's own `max`, with no `std::`"),
    ("clamp", "`min(max(x, low), high)`"),
    ("numeric_limits", "`INFINITY`, `FLT_MAX` or `INT_MAX`, or a `constexpr` variable outside the function"),
    ("pair make_pair tuple make_tuple tie get complex", "a struct of your own"),
];
const CPP_LIBRARY: &Cures = &[
    ("cout cerr clog cin endl", "`printf`"),
    ("swap", "a third variable"),
    ("sort reverse accumulate fill copy iota lower_bound upper_bound", "a loop"),
    ("mt19937 random_device default_random_engine uniform_real_distribution normal_distribution", RANDOM),
    ("vector string map unordered_map set unordered_set list deque queue stack priority_queue", CONTAINER),
];
pub const CONTAINER: &str = "a plain array, or a pointer and a length";

fn has(words: &str, name: &str) -> bool {
    words.split(' ').any(|word| word == name)
}

fn cure(cures: &Cures, name: &str) -> Option<&'static str> {
    cures.iter().find(|(names, _)| has(names, name)).map(|&(_, cure)| cure)
}

pub fn c_function(name: &str) -> Option<&'static str> {
    cure(C_LIBRARY, name)
}

pub fn constexpr(name: &str) -> Option<&'static str> {
    cure(CONSTEXPR, name)
}

pub fn cpp_name(name: &str) -> Option<&'static str> {
    cure(CPP_LIBRARY, name)
}

pub fn takes_no_integer(name: &str) -> bool {
    has(MATH_OF_ONE, name)
}

pub fn is_math(name: &str) -> bool {
    let forms = [name, name.strip_suffix('f').unwrap_or(name)];
    forms.iter().any(|form| has(MATH_OF_ONE, form) || has(OTHER_MATH, form))
}

/// Whether device code may write `std::name(...)`. Our headers rename some functions, under their own prefix.
pub fn is_callable(name: &str) -> bool {
    let is_type = name.starts_with("is_") || name.ends_with("_t") || has(PLAIN_TYPES, name);
    is_type || is_math(name) || has(ALSO_ON_DEVICE, name) || name.starts_with("cuda100")
}
