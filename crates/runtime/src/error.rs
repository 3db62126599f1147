//! How a call fails: with a code for the program, and usually a finding for its author.

use crate::trace::Trace;

/// The values of `cudaError_t` that are returned here.
#[repr(u32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Code {
    Success = 0,
    InvalidValue = 1,
    MemoryAllocation = 2,
    InvalidConfiguration = 9,
    InvalidPitchValue = 12,
    InvalidSymbol = 13,
    InvalidChannelDescriptor = 20,
    InvalidMemcpyDirection = 21,
    InvalidFilterSetting = 26,
    InvalidNormSetting = 27,
    MissingConfiguration = 52,
    InvalidDeviceFunction = 98,
    InvalidDevice = 101,
    UnsupportedLimit = 215,
    PeerAccessUnsupported = 217,
    InvalidResourceHandle = 400,
    IllegalState = 401,
    NotReady = 600,
    IllegalAddress = 700,
    LaunchTimeout = 702,
    PeerAccessNotEnabled = 705,
    Assert = 710,
    HostMemoryAlreadyRegistered = 712,
    HostMemoryNotRegistered = 713,
    MisalignedAddress = 716,
    LaunchFailure = 719,
    CooperativeLaunchTooLarge = 720,
    NotPermitted = 800,
    NotSupported = 801,
    StreamCaptureUnsupported = 900,
    StreamCaptureInvalidated = 901,
    StreamCaptureMerge = 902,
    StreamCaptureUnmatched = 903,
    StreamCaptureUnjoined = 904,
    StreamCaptureImplicit = 906,
    CapturedEvent = 907,
}

pub type Result<T = ()> = std::result::Result<T, Failure>;

pub struct Failure {
    pub code: Code,
    pub finding: Option<Box<Finding>>,
}

/// A mistake in host code.
pub struct Finding {
    pub is_warning: bool,
    pub kind: &'static str,
    pub message: String,
    /// What to say beside its own line.
    pub label: String,
    /// Other calls that take part.
    pub notes: Vec<(Trace, String)>,
    pub cure: String,
}

impl Finding {
    pub fn fault(kind: &'static str, message: impl Into<String>, cure: impl Into<String>) -> Finding {
        let (message, cure) = (message.into(), cure.into());
        Finding { is_warning: false, kind, message, label: String::new(), notes: Vec::new(), cure }
    }

    pub fn warning(kind: &'static str, message: impl Into<String>, cure: impl Into<String>) -> Finding {
        Finding { is_warning: true, ..Finding::fault(kind, message, cure) }
    }

    pub fn notes(mut self, notes: impl IntoIterator<Item = (Trace, String)>) -> Finding {
        self.notes.extend(notes);
        self
    }

    pub fn returning(self, code: Code) -> Failure {
        let label = format!("fails with cudaError{code:?}");
        Failure { code, finding: Some(Box::new(Finding { label, ..self })) }
    }
}

impl Code {
    /// A refusal that a sound program may meet and handle, such as memory running out.
    pub fn refusal(self, message: impl Into<String>, cure: impl Into<String>) -> Failure {
        Finding::warning("failed-call", message, cure).returning(self)
    }

    /// An argument that is wrong on any GPU.
    pub fn misuse(self, message: impl Into<String>, cure: impl Into<String>) -> Failure {
        Finding::fault("bad-call", message, cure).returning(self)
    }
}

/// A failure that has been reported already, or needs no report.
impl From<Code> for Failure {
    fn from(code: Code) -> Failure {
        Failure { code, finding: None }
    }
}

pub fn null_argument() -> Failure {
    Code::InvalidValue.misuse("this call is given a null pointer", "pass a variable's address, as in `&pointer`")
}

/// The cure for a program that needs more than the chip has.
pub fn needs_arch(arch: u32) -> String {
    format!("this needs more than a Nano has; run it with `--arch sm_{arch}`")
}
