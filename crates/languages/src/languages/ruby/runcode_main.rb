# Runs the fragment in this folder as the main script.
# The lambda keeps these variables out of TOPLEVEL_BINDING.
lambda do
  _, source, itself, folder = File.read(File.join(__dir__, "runcode_job"), encoding: "UTF-8").split("\x1f")
  text = File.read(source, encoding: "UTF-8")
  $stdout.sync = true
  $PROGRAM_NAME = itself
  $LOAD_PATH.push(folder, File.join(folder, "lib"), File.expand_path("lib"))
  if (ending = text.b.index(/^__END__$/))
    Object.const_set(:DATA, File.open(source, encoding: "UTF-8").tap { |data| data.seek(ending + 8) })
  end
  # The second path is the one that require_relative and __dir__ start from.
  home = itself == source ? File.join(folder, File.basename(source)) : itself
  program = begin
    begin
      RubyVM::InstructionSequence.compile(text, itself, home)
    rescue SyntaxError => error
      raise unless error.message.match?(/Invalid (next|break)|Can't escape from eval/)

      text = "1.times do #{text}\nend"
      RubyVM::InstructionSequence.compile(text, itself, home)
    end
  rescue SyntaxError => error
    abort(error.message)
  end
  value_text = RubyVM::InstructionSequence.compile_file(File.join(__dir__, "runcode_value.rb")).eval
  value_file, process = File.join(__dir__, "value"), Process.pid
  value = program.eval
  shown = value_text.call(value, text) if Process.pid == process
  begin
    File.binwrite(value_file, shown) if shown
  rescue SystemCallError
    # The program succeeded, so a failure to write its value is not an error.
  end
end.call
