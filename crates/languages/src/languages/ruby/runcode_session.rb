# Runs fragments one after another in the top-level binding. src/session.rs describes the pipes.
module RuncodeSession
  HERE = __dir__
  REQUESTS = File.open(File.join(HERE, "runcode_requests"), "rb")
  REPLIES = File.open(File.join(HERE, "runcode_replies"), "wb").tap { |pipe| pipe.sync = true }
  IDLE_OUTPUTS = [STDOUT.dup, STDERR.dup].freeze
  VALUE_TEXT = RubyVM::InstructionSequence.compile_file(File.join(HERE, "runcode_value.rb")).eval
  INITIAL_NAMES = (Object.constants + Object.private_instance_methods + global_variables).freeze
  PROCESS = Process.pid

  class << self
    def serve
      STDOUT.sync = true
      Signal.trap("INT") { Kernel.raise Interrupt if @busy }
      reply("ready")
      while (header = REQUESTS.read(10))
        fields = REQUESTS.read(header.to_i).force_encoding("UTF-8").split("\0", -1)
        next run(fields) unless fields[0] == "names"

        reply("has #{fields.drop(2).map { |word| has?(word[1..], word[0] == "1") ? 1 : 0 }.join}")
      end
    end

    private

    def reply(word, status = 0, value = nil)
      folder = begin
        Dir.pwd
      rescue SystemCallError
        ""
      end
      shown = value ? "=".b + value.b.delete("\0") : ""
      REPLIES.write([word, status.to_s, folder.b, shown, ""].map(&:b).join("\0"))
    end

    # A name that Ruby itself has counts only if a run is known to have given it. So does a member.
    def has?(name, known)
      main, symbol = TOPLEVEL_BINDING.receiver, name.to_sym
      return known if name.match?(/[.#]|::/) || INITIAL_NAMES.include?(symbol)

      own = [TOPLEVEL_BINDING.local_variables, main.instance_variables, Kernel.global_variables, Object.constants]
      own.any? { |names| names.include?(symbol) } || main.respond_to?(symbol, true)
    end

    def connect(names)
      paths = names.map { |name| name.empty? ? File::NULL : File.join(HERE, name) }
      STDIN.reopen(paths[0], "r")
      [STDOUT, STDERR].zip(paths.drop(1)) { |stream, path| stream.reopen(path, "w").sync = true }
    end

    def disconnect
      STDIN.reopen(File::NULL, "r")
      [STDOUT, STDERR].zip(IDLE_OUTPUTS) { |stream, idle| stream.reopen(idle) unless stream.closed? }
    end

    def evaluate(cwd, name, file, folder, kind, text, query, *variables)
      if kind.end_with?(" look")
        Kernel.require File.join(HERE, "runcode_look.rb")
        return Look.answer(text, query)
      end
      Dir.chdir(cwd) unless cwd.empty?
      variables.each_slice(2) { |key, value| ENV[key] = value }
      $PROGRAM_NAME = file.empty? ? name : file
      $LOAD_PATH.push(*([folder, File.join(folder, "lib"), File.expand_path("lib")] - $LOAD_PATH))
      VALUE_TEXT.call(value_of(text, $PROGRAM_NAME), text)
    end

    def value_of(text, path)
      TOPLEVEL_BINDING.eval(text, path, 1)
    rescue LocalJumpError => error
      error.reason == :return ? error.exit_value : Kernel.raise
    end

    def report(error)
      return STDERR.puts(error.message) if SyntaxError === error

      error.set_backtrace(error.backtrace.take_while { |frame| !frame.start_with?(HERE) }) unless error.frozen?
      STDERR.puts(error.full_message(highlight: false, order: :top))
    end

    def run(fields)
      connect(fields.first(3))
      status, shown = 0, nil
      begin
        @busy = true
        reply("started")
        shown = evaluate(*fields.drop(3))
        @busy = false
      rescue Exception => error
        @busy = false
        Kernel.raise if SystemExit === error && (fields[7].end_with?(" script") || Process.pid != PROCESS)

        status = SystemExit === error ? error.status : Interrupt === error ? 130 : 1
        report(error) unless SystemExit === error || Interrupt === error
      end
      Process.exit!(status) if Process.pid != PROCESS
      disconnect
      reply("done", status, shown)
    end
  end
end

RuncodeSession.serve
