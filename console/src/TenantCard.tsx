import { Card, Facts } from "./Card.tsx";
import { readSystemTenant } from "./gateway.ts";
import { useReading } from "./reading.ts";

export function TenantCard() {
  const tenant = useReading(readSystemTenant);
  return (
    <Card title="System tenant">
      <Facts
        reading={tenant}
        facts={[
          { label: "Name", show: ({ name }) => name },
          { label: "ID", show: ({ id }) => <code>{id}</code> },
        ]}
      />
    </Card>
  );
}
