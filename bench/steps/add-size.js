// The function of the `module` case.
export default function tag(record) {
  record.fields.size = record.message.length;
}
