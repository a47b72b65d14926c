fn main() -> std::process::ExitCode {
    rowgate::cli::main()
}
