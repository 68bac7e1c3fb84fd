//! The child process that evaluates Jsonnet. Its request and its files are in its working directory.

use std::collections::{BTreeMap, HashMap};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use rsjsonnet_lang::arena::Arena;
use rsjsonnet_lang::interner::InternedStr;
use rsjsonnet_lang::program::{Callbacks, EvalStackTraceItem, ImportError, NativeError, Program, Thunk, Value};
use rsjsonnet_lang::span::{SpanContextId, SpanId};

use super::reason::Reason;
use super::{Answer, Failure, MAX_MEMORY, ORPHAN_LIMIT, OUT_OF_MEMORY, Programs, Variable};

pub const REQUEST: &str = "request.json";

/// go-jsonnet allows 500 frames, but counts them differently. What passes there must pass here.
const MAX_FRAMES: usize = 2000;

/// Prints the answer as JSON.
pub fn serve() -> io::Result<()> {
    thread::Builder::new().spawn(enforce_limits)?;
    let programs: Programs = serde_json::from_slice(&fs::read(REQUEST)?)?;
    let sources = (0..programs.files.len()).map(|index| fs::read(index.to_string())).collect::<io::Result<_>>()?;
    let arena = Arena::new();
    let mut program = Program::new(&arena);
    program.set_max_stack(MAX_FRAMES);
    let mut session =
        Session { programs: &programs, sources, loaded: HashMap::new(), contexts: HashMap::new(), broken: None };
    let answer = session.answer(&mut program);
    io::Write::write_all(&mut io::stdout(), &serde_json::to_vec(&answer)?)
}

fn enforce_limits() {
    let start = Instant::now();
    while start.elapsed() < ORPHAN_LIMIT {
        if memory_stats::memory_stats().is_some_and(|usage| usage.physical_mem > MAX_MEMORY) {
            eprintln!("{OUT_OF_MEMORY}");
            break;
        }
        thread::sleep(Duration::from_millis(10));
    }
    std::process::exit(2);
}

struct Session<'a, 'p> {
    programs: &'a Programs,
    sources: Vec<Vec<u8>>,
    loaded: HashMap<usize, Thunk<'p>>,
    /// The file of each source that has been loaded. The code of a variable has none.
    contexts: HashMap<SpanContextId, usize>,
    /// Why an imported file could not be loaded.
    broken: Option<Reason>,
}

impl<'p> Session<'_, 'p> {
    fn answer(&mut self, program: &mut Program<'p>) -> Answer {
        for (name, variable) in bind(program, &self.programs.external) {
            program.add_ext_var(name, &variable);
        }
        let arguments = bind(program, &self.programs.arguments);
        let mut outputs = BTreeMap::new();
        for index in &self.programs.mains {
            let main = self.programs.files[*index].path.clone();
            match self.evaluate(program, *index, &arguments) {
                Ok(json) => outputs.insert(main, json),
                Err(reason) => {
                    let Reason { text, spans } = self.broken.take().unwrap_or(reason);
                    let place = spans.into_iter().find_map(|span| self.place(program, span));
                    return Err(Failure { main, reason: text, place });
                }
            };
        }
        Ok(outputs)
    }

    /// Only a function gets the top-level arguments.
    fn evaluate(&mut self, program: &mut Program<'p>, index: usize, arguments: &Bound<'p>) -> Result<String, Reason> {
        let thunk = self.load(program, index)?;
        let mut value = program.eval_value(&thunk, self)?;
        if value.is_function() {
            value = program.eval_call(&thunk, &[], arguments, self)?;
        }
        Ok(program.manifest_json(&value, false)?)
    }

    fn load(&mut self, program: &mut Program<'p>, index: usize) -> Result<Thunk<'p>, Reason> {
        if let Some(thunk) = self.loaded.get(&index) {
            return Ok(thunk.clone());
        }
        let source = &self.sources[index];
        let (context, _) = program.span_manager_mut().insert_source_context(source.len());
        self.contexts.insert(context, index);
        let thunk = program.load_source(context, source, true, &self.programs.files[index].path)?;
        self.loaded.insert(index, thunk.clone());
        Ok(thunk)
    }

    fn find(&self, program: &Program<'p>, from: SpanId, path: &str) -> Result<usize, ImportError> {
        let importer = self.contexts.get(&program.span_manager().get_span(from).0);
        let imports = importer.map_or(&self.programs.variable_imports, |index| &self.programs.files[*index].imports);
        imports.get(path).copied().ok_or(ImportError)
    }

    fn place(&self, program: &Program<'p>, span: SpanId) -> Option<(String, usize, usize)> {
        let (context, start, _) = program.span_manager().get_span(span);
        let index = *self.contexts.get(&context)?;
        let before = String::from_utf8_lossy(self.sources[index].get(..start)?);
        let column = before.rsplit('\n').next().unwrap_or_default().chars().count() + 1;
        Some((self.programs.files[index].path.clone(), before.split('\n').count(), column))
    }
}

type Bound<'p> = [(InternedStr<'p>, Thunk<'p>)];

/// Broken code is an error only where it is used.
fn bind<'p>(program: &mut Program<'p>, variables: &BTreeMap<String, Variable>) -> Box<Bound<'p>> {
    let bound = variables.iter().filter_map(|(name, Variable { value, is_code })| {
        let mut load = |code: &str| {
            let (context, _) = program.span_manager_mut().insert_source_context(code.len());
            program.load_source(context, code.as_bytes(), true, name).ok()
        };
        let error = || format!("error {}", serde_json::json!(format!("the code of `{name}` is not valid Jsonnet")));
        let thunk = match is_code {
            true => load(value).or_else(|| load(&error()))?,
            false => program.value_to_thunk(&Value::string(value)),
        };
        Some((program.intern_str(name), thunk))
    });
    bound.collect()
}

impl<'p> Callbacks<'p> for Session<'_, 'p> {
    fn import(&mut self, program: &mut Program<'p>, from: SpanId, path: &str) -> Result<Thunk<'p>, ImportError> {
        let index = self.find(program, from, path)?;
        self.load(program, index).map_err(|reason| {
            self.broken = Some(reason);
            ImportError
        })
    }

    fn import_str(&mut self, program: &mut Program<'p>, from: SpanId, path: &str) -> Result<String, ImportError> {
        Ok(String::from_utf8_lossy(&self.sources[self.find(program, from, path)?]).into_owned())
    }

    fn import_bin(&mut self, program: &mut Program<'p>, from: SpanId, path: &str) -> Result<Vec<u8>, ImportError> {
        Ok(self.sources[self.find(program, from, path)?].clone())
    }

    fn trace(&mut self, _: &mut Program<'p>, _: &str, _: &[EvalStackTraceItem]) {}

    /// Argo CD registers no native function.
    fn native_call(
        &mut self,
        _: &mut Program<'p>,
        _: InternedStr<'p>,
        _: &[Value<'p>],
    ) -> Result<Value<'p>, NativeError> {
        Err(NativeError)
    }
}
