fn main() -> std::process::ExitCode {
    portaria::internal::main()
}
