//! A variant's recipe and its check as a folder with a C program.

use kernelmark_bench::check::Expected;
use kernelmark_device::recipe::{Command, Operand, Recipe};
use kernelmark_device::{Image, SM_90A_MARK, Source};
use kernelmark_model::{Error, Record, Result};

/// The name and the contents of each file.
pub(super) type Files = Vec<(String, Vec<u8>)>;

/// A string literal. Every byte that could mean anything is escaped, so it is safe in a comment too.
fn literal(text: &str) -> String {
    let byte = |byte: u8| match byte {
        b' '..=b'~' if !b"\"\\?*".contains(&byte) => char::from(byte).to_string(),
        _ => format!("\\{byte:03o}"),
    };
    format!("\"{}\"", String::from_iter(text.bytes().map(byte)))
}

fn scalar(element: &str, bytes: &[u8]) -> String {
    let (mut wide, width) = ([0; 8], 8 * bytes.len());
    wide[..bytes.len()].copy_from_slice(bytes);
    let bits = u64::from_le_bytes(wide);
    match element {
        "float" if f32::from_bits(bits as u32).is_finite() => {
            format!("SCALAR(float, {:?}f)", f32::from_bits(bits as u32))
        }
        "double" if f64::from_bits(bits).is_finite() => format!("SCALAR(double, {:?})", f64::from_bits(bits)),
        "char" | "short" | "int" | "long" => {
            format!("SCALAR(int{width}_t, {})", (bits as i64) << (64 - width) >> (64 - width))
        }
        _ => format!("SCALAR(uint{width}_t, {bits}u)"),
    }
}

/// A program for one or more problems.
#[derive(Default)]
pub(super) struct Program {
    files: Files,
    sources: Vec<Source>,
    /// The text before `main`, and within it.
    declarations: String,
    statements: String,
}

impl Program {
    /// `name` is an identifier.
    pub fn add(&mut self, name: &str, recipe: Recipe, expected: &[Expected]) -> Result<()> {
        let (mut table, count) = (String::new(), recipe.buffers.len());
        for (index, buffer) in recipe.buffers.into_iter().enumerate() {
            table += &format!("    /* {index} */ {{.bytes = {}", buffer.bytes);
            table += if buffer.is_wide { ", .is_wide = 1" } else { "" };
            if let Some(initial) = buffer.initial {
                table += &format!(", .initial = {}", self.file(format!("{name}-{index}.input"), initial));
            }
            if let Some((output, element)) = buffer.output {
                let unknown = || Error::Unsupported("its benchmark does not give its check as data".into());
                let bytes = match expected.get(output).ok_or_else(unknown)? {
                    Expected::Exactly(bytes) => bytes.clone(),
                    Expected::Near(reference) => {
                        let most = Some(reference.most_squared_error()).filter(|most| most.is_finite()).unwrap_or(0.0);
                        let size = if element == "float" { 4 } else { 8 };
                        table += &format!(", .float_bytes = {size}, .most_squared_error = {most:?}");
                        let pairs = reference.values().iter().zip(reference.tolerances());
                        pairs
                            .flat_map(|(value, tolerance)| [value, tolerance].map(|one| one.to_ne_bytes()))
                            .flatten()
                            .collect()
                    }
                };
                table += &format!(", .expected = {}", self.file(format!("{name}-{index}.expected"), bytes));
            }
            table += "},\n";
        }
        let commands = self.commands(name, recipe.commands, 1);
        self.declarations +=
            &format!("\nstatic Buffer {name}[] = {{\n{table}}};\n\nstatic void launch_{name}(void) {{\n{commands}}}\n");
        self.statements += &format!("    check(\"{name}\", {name}, {count}, launch_{name});\n");
        Ok(())
    }

    /// Returns its name as a literal.
    fn file(&mut self, name: String, contents: Vec<u8>) -> String {
        self.files.push((name.clone(), contents));
        literal(&name)
    }

    /// A variable that `main` sets to this value.
    fn variable(&mut self, name: &str, value: String) {
        self.declarations += &format!("\nstatic Handle {name};\n");
        self.statements += &format!("    {name} = {value};\n");
    }

    /// Has it build a source, and returns the variable of that.
    pub fn program(&mut self, source: Source) -> String {
        let index = self.sources.iter().take_while(|known| **known != source).count();
        let name = format!("program{index}");
        if index == self.sources.len() {
            let mark = if source.text.contains(SM_90A_MARK) { literal(SM_90A_MARK) } else { "NULL".into() };
            let file = self.file(format!("{name}.cl"), source.text.clone().into());
            self.variable(&name, format!("build({file}, {}, {mark})", literal(&source.options)));
            self.sources.push(source);
        }
        name
    }

    fn operand(&mut self, buffers: &str, operand: Operand) -> String {
        match operand {
            Operand::Scalar(element, bytes) => scalar(element, &bytes),
            Operand::Buffer(index) => format!("BUFFER({buffers}[{index}])"),
            Operand::Local(bytes) => format!("LOCAL({bytes})"),
            Operand::Image(texels) => {
                let (name, height) = (format!("image{}", self.files.len()), texels.len() / 16 / Image::WIDTH);
                let file = self.file(format!("{name}.input"), texels);
                self.variable(&name, format!("image({file}, {}, {height})", Image::WIDTH));
                format!("IMAGE({name})")
            }
        }
    }

    fn commands(&mut self, buffers: &str, commands: Vec<Command>, depth: usize) -> String {
        let (indent, sizes) = ("    ".repeat(depth), |[x, y, z]: [usize; 3]| format!("(size_t[]){{{x}, {y}, {z}}}"));
        let statement = |command| match command {
            Command::Zero(index) => format!("{indent}zero(&{buffers}[{index}]);\n"),
            Command::RoundTrip(index) => format!("{indent}round_trip(&{buffers}[{index}]);\n"),
            Command::Repeat(inner, times) => {
                let inner = self.commands(buffers, inner, depth + 1);
                format!("{indent}for (size_t i{depth} = 0; i{depth} < {times}; i{depth}++) {{\n{inner}{indent}}}\n")
            }
            Command::Kernel { source, name, global, local, arguments } => {
                let (program, count, local) =
                    (self.program(source), arguments.len(), local.map_or("NULL".into(), sizes));
                let list = String::from_iter(
                    arguments.into_iter().map(|one| format!("{indent}    {},\n", self.operand(buffers, one))),
                );
                let head = format!("launch({program}, {}, {}, {local}, {count}", literal(&name), sizes(global));
                format!("{indent}{head}, (Argument[]){{\n{list}{indent}}});\n")
            }
        };
        commands.into_iter().map(statement).collect()
    }

    pub fn files(mut self, record: &Record) -> Files {
        let row = literal(&format!("{} {} on {}", record.benchmark, record.concrete_variant(), record.case));
        let main = format!(
            "/* The launches of {row}, as kernelmark makes and checks them.\n *\n \
             *     cc main.c -lOpenCL && ./a.out [DEVICE]\n *\n \
             * It exits with 0 if all are right, with 1 if not, and with 2 if it cannot run. */\n\n#include \"replay.h\"\n{}\n\
             int main(int argc, char **argv) {{\n    open_device(argc, argv, {});\n{}    return 0;\n}}\n",
            self.declarations,
            literal(&record.device),
            self.statements
        );
        self.files.extend([("main.c".into(), main.into()), ("replay.h".into(), include_bytes!("replay.h").into())]);
        self.files
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_stays_text_and_scalars_keep_their_values() {
        assert_eq!(literal("a\"*/\n??é"), r#""a\042\052/\012\077\077\303\251""#);
        assert_eq!(scalar("short", &(-3_i16).to_le_bytes()), "SCALAR(int16_t, -3)");
        assert_eq!(scalar("float", &1e-10_f32.to_le_bytes()), "SCALAR(float, 1e-10f)");
    }
}
