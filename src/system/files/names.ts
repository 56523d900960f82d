export function childName(parent: string, name: string): string {
  return parent ? `${parent}/${name}` : name;
}
