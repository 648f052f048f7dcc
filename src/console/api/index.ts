import * as z from 'zod';
import { configRoutes } from './config.ts';
import { draftRoutes } from './drafts.ts';
import { fileRoutes } from './files.ts';
import { openApiOf } from './openapi.ts';
import { nothing, route, type Route } from './route.ts';
import { searchRoutes } from './search.ts';
import { sessionRoutes } from './session.ts';
import { statusRoutes } from './status.ts';
import { workRoutes } from './work.ts';

export const ROUTES: readonly Route[] = [
  ...sessionRoutes,
  ...statusRoutes,
  ...configRoutes,
  ...draftRoutes,
  ...fileRoutes,
  ...searchRoutes,
  ...workRoutes,
  route({
    method: 'GET',
    path: '/api/openapi.json',
    summary: 'This description.',
    input: nothing,
    reply: z.unknown(),
    handle: () => openApiOf(ROUTES),
  }),
];
